package io.sluice.amqp.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.Credentials;
import java.util.function.Consumer;
import org.apache.qpid.protonj2.buffer.ProtonBuffer;
import org.apache.qpid.protonj2.engine.sasl.SaslOutcome;
import org.apache.qpid.protonj2.engine.sasl.SaslServerContext;
import org.apache.qpid.protonj2.engine.sasl.SaslServerListener;
import org.apache.qpid.protonj2.types.Symbol;
import org.apache.qpid.protonj2.types.transport.AMQPHeader;
import org.jspecify.annotations.Nullable;

/** The SASL exchange that may come before AMQP itself. A token is a password with any user name. */
final class Sasl implements SaslServerListener {
    private static final String PLAIN = "PLAIN";

    private final String[] mechanisms;
    private final Consumer<Credentials> logIn;

    /** Set while the client waits for the outcome. */
    private @Nullable SaslServerContext asking;

    /** {@code logIn} must lead to {@link #answer}. */
    Sasl(boolean hasTls, Consumer<Credentials> logIn) {
        this.mechanisms = hasTls ? new String[] {PLAIN, "EXTERNAL", "ANONYMOUS"} : new String[] {PLAIN, "ANONYMOUS"};
        this.logIn = logIn;
    }

    @Override
    public void handleSaslHeader(SaslServerContext context, AMQPHeader header) {
        context.sendMechanisms(mechanisms);
    }

    @Override
    public void handleSaslInit(SaslServerContext context, Symbol mechanism, @Nullable ProtonBuffer response) {
        if (!mechanism.toString().equals(PLAIN)) {
            asking = context;
            logIn.accept(new Credentials("", ""));
        } else if (response == null || !response.isReadable()) {
            context.sendChallenge(Codec.newBuffer(0));
        } else {
            handleSaslResponse(context, response);
        }
    }

    @Override
    public void handleSaslResponse(SaslServerContext context, ProtonBuffer response) {
        // Whom to act as, who it is, and the password.
        String[] parts = new String(Codec.bytesOf(response), UTF_8).split("\0", 3);
        asking = context;
        logIn.accept(parts.length == 3 ? new Credentials(parts[1], parts[2]) : new Credentials("", ""));
    }

    /** Does nothing unless the client waits. SASL has no room for a reason, so only the log has that. */
    void answer(@Nullable SluiceException refusal) {
        SaslServerContext context = asking;
        asking = null;
        if (context != null) {
            context.sendOutcome(
                    refusal == null
                            ? SaslOutcome.SASL_OK
                            : refusal.code() == Code.UNAUTHENTICATED
                                    ? SaslOutcome.SASL_AUTH
                                    : refusal.isRetryable() ? SaslOutcome.SASL_TEMP : SaslOutcome.SASL_PERM,
                    null);
        }
    }
}
