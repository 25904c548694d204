package io.sluice.kafka.internal;

import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import java.util.function.Supplier;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.TimeoutException;

/** Turns the failures of Kafka's clients into the broker's. */
final class KafkaErrors {
    private KafkaErrors() {}

    static <T> T translating(Supplier<T> call) {
        try {
            return call.get();
        } catch (KafkaException | IllegalArgumentException e) {
            throw translate(e);
        }
    }

    /** The innermost message says the most. */
    static SluiceException translate(Throwable failure) {
        Throwable cause = failure;
        while (cause.getCause() != null && cause.getCause().getMessage() != null) {
            cause = cause.getCause();
        }
        return new SluiceException(
                Code.DISCONNECTED,
                true,
                cause instanceof TimeoutException
                        ? "Kafka does not answer; check its address, and whether it wants TLS or a login (security.protocol)"
                        : "Kafka: " + cause.getMessage());
    }
}
