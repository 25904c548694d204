package io.sluice.amqp.internal;

import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.core.internal.value.Texts;
import org.apache.qpid.protonj2.engine.Endpoint;
import org.apache.qpid.protonj2.types.Symbol;
import org.apache.qpid.protonj2.types.transport.AmqpError;
import org.apache.qpid.protonj2.types.transport.ConnectionError;
import org.apache.qpid.protonj2.types.transport.ErrorCondition;
import org.apache.qpid.protonj2.types.transport.LinkError;

/** The broker's refusals as AMQP's errors, which Qpid JMS turns into JMS's exceptions. */
final class Errors {
    /** An error must fit in one frame. */
    private static final int MAX_CHARACTERS = 1000;

    private Errors() {}

    static ErrorCondition conditionOf(SluiceException refusal) {
        Symbol condition = switch (refusal.code()) {
            case UNAUTHENTICATED, FORBIDDEN -> AmqpError.UNAUTHORIZED_ACCESS;
            case NOT_FOUND -> AmqpError.NOT_FOUND;
            case BAD_FILTER, BAD_TOPIC, BAD_REQUEST -> AmqpError.INVALID_FIELD;
            case CONFLICT -> AmqpError.RESOURCE_LOCKED;
            case UNSUPPORTED -> AmqpError.NOT_IMPLEMENTED;
            case TOO_LARGE -> LinkError.MESSAGE_SIZE_EXCEEDED;
            case BACKLOG_FULL, LIMIT_REACHED, STORAGE, SLOW_SUBSCRIBER, TIMEOUT -> AmqpError.RESOURCE_LIMIT_EXCEEDED;
            case SHUTTING_DOWN -> ConnectionError.CONNECTION_FORCED;
            default -> AmqpError.INTERNAL_ERROR;
        };
        return new ErrorCondition(condition, Texts.abbreviate(String.valueOf(refusal.getMessage()), MAX_CHARACTERS));
    }

    static SluiceException badRequest(String reason) {
        return new SluiceException(Code.BAD_REQUEST, false, reason);
    }

    static SluiceException unsupported(String what) {
        return new SluiceException(Code.UNSUPPORTED, false, "this broker has no " + what);
    }

    /** An attach is refused by answering it without a terminus, and then closing the link. */
    static void refuse(Endpoint<?> link, SluiceException reason) {
        if (!link.isLocallyOpen()) {
            link.open();
        }
        link.setCondition(conditionOf(reason));
        link.close();
    }
}
