package io.sluice.amqp.internal;

import io.sluice.broker.internal.session.CompletionCallback;
import io.sluice.broker.internal.session.TemporaryTopics;
import io.sluice.broker.internal.store.QueueAttributes;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.ReplyTo;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.qpid.protonj2.engine.Endpoint;
import org.apache.qpid.protonj2.types.Symbol;
import org.jspecify.annotations.Nullable;

/** One connection's temporary queues and topics. */
final class Temporaries {
    private final AmqpConnection connection;
    private final TemporaryTopics all;
    private final Map<String, Address> own = new HashMap<>();

    Temporaries(AmqpConnection connection, TemporaryTopics all) {
        this.connection = connection;
        this.all = all;
    }

    /** For a dynamic terminus, which is a queue unless it asks for a topic. If that fails, it refuses the link. */
    void create(Endpoint<?> link, Symbol @Nullable [] capabilities, Consumer<Address> whenMade) {
        Address address = new Address(ReplyTo.newTemporaryTopic(), !Address.has(capabilities, "temporary-topic"));
        connection.afterOutcome(
                outcome -> {
                    if (address.isQueue()) {
                        connection.declareQueue(address.name(), QueueAttributes.SCHEDULED, outcome);
                    } else {
                        connection.claim(address.name(), outcome);
                    }
                },
                refusal -> {
                    if (refusal == null) {
                        own.put(address.name(), address);
                        whenMade.accept(address);
                    } else {
                        connection.release(address.name(), unused -> {});
                        connection.refuse(link, refusal);
                    }
                });
    }

    void delete(String name, CompletionCallback whenDone) {
        own.remove(name);
        connection.release(name, whenDone);
    }

    /** Throws {@link SluiceException} unless it is this connection's. */
    Address get(String name) {
        Address address = own.get(name);
        if (address == null) {
            throw all.exists(name)
                    ? new SluiceException(
                            Code.FORBIDDEN,
                            false,
                            "only the connection that has made a temporary destination can read it")
                    : gone();
        }
        return address;
    }

    @Nullable
    SluiceException refusalToSend(Address temporary) {
        return all.exists(temporary.name()) ? null : gone();
    }

    private static SluiceException gone() {
        return new SluiceException(
                Code.NOT_FOUND, false, "the temporary destination has ended with its connection, or been deleted");
    }
}
