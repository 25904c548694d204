package io.sluice.amqp.internal;

import io.sluice.broker.internal.protocol.ClientText;
import io.sluice.broker.internal.protocol.DotWildcards;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.ReplyTo;
import io.sluice.client.internal.Storage;
import java.util.List;
import java.util.stream.Stream;
import org.apache.qpid.protonj2.types.Symbol;
import org.jspecify.annotations.Nullable;

/** A topic or a queue, as a link or a message names it. A temporary one is known by its name. */
record Address(String name, boolean isQueue) {
    /** What Qpid JMS puts in a message to say what its addresses are. The values are below. */
    static final Symbol KIND_OF_DESTINATION = Symbol.valueOf("x-opt-jms-dest");

    static final Symbol KIND_OF_REPLY_TO = Symbol.valueOf("x-opt-jms-reply-to");

    private static final byte QUEUE = 0;
    private static final byte TOPIC = 1;
    private static final byte TEMPORARY_QUEUE = 2;

    private static final List<String> QUEUE_PREFIXES = List.of(ReplyTo.QUEUE, "queue://");
    private static final List<String> TOPIC_PREFIXES = List.of(ReplyTo.TOPIC, "topic://");

    /** A prefix, such as STOMP's, comes before what else says that it is a queue. */
    static Address of(String written, boolean isQueue) {
        for (List<String> prefixes : List.of(QUEUE_PREFIXES, TOPIC_PREFIXES)) {
            for (String prefix : prefixes) {
                if (written.startsWith(prefix)) {
                    return new Address(written.substring(prefix.length()), prefixes.equals(QUEUE_PREFIXES));
                }
            }
        }
        return new Address(written, isQueue);
    }

    static Address of(String written, Symbol @Nullable [] capabilities) {
        return of(written, has(capabilities, "queue"));
    }

    static Address ofKind(String written, @Nullable Object kind) {
        return of(written, kind instanceof Number number && number.intValue() == QUEUE);
    }

    static boolean has(Symbol @Nullable [] capabilities, String wanted) {
        return capabilities != null
                && Stream.of(capabilities)
                        .anyMatch(each -> each != null && each.toString().equals(wanted));
    }

    boolean isTemporary() {
        return ReplyTo.isTemporary(name);
    }

    /** For {@link #KIND_OF_DESTINATION}. */
    byte kind() {
        return isTemporary() ? TEMPORARY_QUEUE : isQueue ? QUEUE : TOPIC;
    }

    /** As other protocols get it in a header. A topic's bare name serves them all. */
    String toReplyTo() {
        return isQueue && !isTemporary() ? ReplyTo.QUEUE + name : name;
    }

    /** Throws {@link SluiceException} if a queue cannot have its name. */
    Address checked() {
        if (name.contains("::")) {
            throw Errors.unsupported("fully qualified names such as address::queue; name only the queue");
        }
        SluiceException fault = isQueue && !isTemporary() ? Storage.nameFault(name) : null;
        if (fault != null || (isQueue && DotWildcards.areIn(name))) {
            throw new SluiceException(
                    Code.BAD_TOPIC,
                    false,
                    "'" + ClientText.excerpt(name) + "' cannot be a queue: "
                            + (fault == null ? "only a topic takes wildcards" : fault.getMessage()));
        }
        return this;
    }
}
