package io.sluice.broker.internal.protocol.stomp;

import io.sluice.broker.internal.protocol.ClientText;
import io.sluice.broker.internal.protocol.DotWildcards;
import io.sluice.broker.internal.queue.QueueOptions;
import io.sluice.broker.internal.queue.QueueSpec;
import io.sluice.broker.internal.session.SubscriptionSpec;
import io.sluice.broker.internal.store.QueueAttributes;
import io.sluice.broker.internal.store.QueueSettings;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.Storage;
import io.sluice.client.internal.Wire;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a {@code destination} header names.
 *
 * @param prefix as the client wrote it, and so as its messages name their destination
 */
record Destination(String prefix, String name, boolean isQueue) {
    /** As in ActiveMQ, a queue belongs to no user, and a consumer may keep an event for as long as it is connected. */
    static final QueueOptions COMMON_QUEUE = new QueueOptions(true, false, QueueAttributes.NONE);

    static boolean isTemporary(String written) {
        return written.startsWith("/temp-queue/") || written.startsWith("/temp-topic/");
    }

    static Destination of(Frame frame) {
        String written = frame.required("destination");
        for (String prefix : List.of("/topic/", "/queue/")) {
            if (written.startsWith(prefix)) {
                return new Destination(prefix, written.substring(prefix.length()), prefix.equals("/queue/")).checked();
            }
        }
        if (written.startsWith("/")) {
            throw new SluiceException(
                    Code.BAD_TOPIC,
                    false,
                    "a destination is /topic/NAME, /queue/NAME or /temp-queue/NAME, not "
                            + ClientText.excerpt(written));
        }
        return new Destination("", written, "ANYCAST".equals(frame.any("destination-type", "subscription-type")))
                .checked();
    }

    /** Whether a queue of its name is anything but what a SEND to it would make. */
    boolean differsFrom(QueueSpec queue) {
        return !queue.equals(new QueueSpec(false, name, "", null, QueueSettings.DEFAULT));
    }

    /** The subscription to it through a filter set. */
    SubscriptionSpec spec(int id, String selector, @Nullable Storage storage, String set, boolean wantsPayloads) {
        if (hasDotWildcards()) {
            throw new SluiceException(
                    Code.BAD_TOPIC, false, "with a filter set, the wildcards are + and #, between slashes");
        }
        return spec(id, selector, storage).withSet(set, wantsPayloads);
    }

    /** The subscription to it. ActiveMQ's wildcards, which stand between dots, become a test of the topic. */
    SubscriptionSpec spec(int id, String selector, @Nullable Storage storage) {
        if (name.length() > Wire.MAX_TOPIC_BYTES) {
            throw new SluiceException(
                    Code.BAD_TOPIC,
                    false,
                    "a topic pattern has 1 to " + Wire.MAX_TOPIC_BYTES + " bytes and no NUL; write # for all topics");
        }
        if (name.matches("(?s)(.*/)[*>](/.*)?|[*>]/.*")) {
            throw new SluiceException(Code.BAD_TOPIC, false, "between slashes, the wildcards are + and #");
        }
        if (!hasDotWildcards()) {
            return new SubscriptionSpec(
                    id, name, selector, storage, isQueue ? COMMON_QUEUE : QueueOptions.DEFAULT, false);
        }
        return new SubscriptionSpec(id, "#", selector, storage, QueueOptions.DEFAULT, false, DotWildcards.testOf(name));
    }

    private boolean hasDotWildcards() {
        return DotWildcards.areIn(name);
    }

    private Destination checked() {
        SluiceException fault = isQueue ? Storage.nameFault(name) : null;
        if (fault != null || (isQueue && hasDotWildcards())) {
            throw new SluiceException(
                    Code.BAD_TOPIC,
                    false,
                    "a queue has no wildcards" + (fault == null ? "" : ", and " + fault.getMessage()));
        }
        return this;
    }
}
