package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.event.Events;
import io.sluice.broker.internal.event.InboundMessage;
import io.sluice.broker.internal.event.MatchList;
import io.sluice.broker.internal.event.MessageProperties;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.store.MessageReference;
import io.sluice.broker.internal.store.QueueDefinition;
import io.sluice.broker.internal.store.StoredMessage;
import io.sluice.client.internal.Wire;
import io.sluice.core.Event;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The form of a dead letter: the event, on the topic {@code dead-letter/QUEUE}, with headers that say where it was and why it died. */
final class DeadLetter {
    // The broker's own reasons. A webhook gives its endpoint's answer.
    static final String REJECTED = "rejected";
    static final String TIMED_OUT = "ack timeout";
    static final String DISCONNECTED = "consumer disconnected";

    /** For an event whose last failure was before a restart, or whose queue has since been given fewer tries. */
    static final String NO_TRIES_LEFT = "no tries left";

    private static final String TOPIC = "sluice-topic";
    private static final String OFFSET = "sluice-offset";
    private static final String REASON = "sluice-reason";
    private static final String TRIES = "sluice-tries";
    private static final String OWNER = "sluice-owner";
    private static final String MATCHES = "sluice-matches";
    private static final Set<String> HEADERS = Set.of(TOPIC, OFFSET, REASON, TRIES, OWNER, MATCHES);

    /** What every protocol can carry in a header. A longer list is kept too, but only for a redrive. */
    private static final int MAX_MATCHES_BYTES = 16 << 10;

    private DeadLetter() {}

    static String topicOf(QueueDefinition queue) {
        return Retention.DEAD_LETTER_TOPIC + "/" + queue.name();
    }

    /** Null for an event that is a dead letter already. The history has it, and it would go round for ever. */
    static @Nullable InboundMessage of(
            QueueDefinition queue,
            MessageReference reference,
            StoredMessage stored,
            @Nullable MatchList matches,
            String reason) {
        Event event = Events.toEvent(stored.events(), stored.event());
        if (Retention.namesDeadLetters(event.topic()) && event.headers().containsKey(TOPIC)) {
            return null;
        }
        Map<String, String> added = new LinkedHashMap<>();
        // In the order of their importance, since an event may leave room for only some.
        added.put(TOPIC, event.topic());
        added.put(OFFSET, Long.toString(reference.offset()));
        if (!queue.owner().isEmpty()) {
            added.put(OWNER, queue.owner());
        }
        added.put(REASON, reason);
        added.put(TRIES, Integer.toString(reference.failures()));
        if (matches != null && matches.bytes() <= MAX_MATCHES_BYTES) {
            added.put(MATCHES, matches.idsAsJson());
        }
        Map<String, String> headers = new LinkedHashMap<>(event.headers());
        headers.keySet().removeAll(HEADERS);
        added.entrySet().stream()
                .limit(Math.max(0, Wire.MAX_HEADERS - headers.size()))
                .forEach(header -> headers.put(header.getKey(), header.getValue()));
        return message(topicOf(queue), event, headers, stored);
    }

    /** The event as it was before it died in this queue, or null if the letter is not one that this user may give it. */
    static @Nullable InboundMessage original(QueueDefinition queue, User user, StoredMessage letter) {
        if (!letter.events().topic(letter.event()).equals(topicOf(queue))) {
            return null;
        }
        Event event = Events.toEvent(letter.events(), letter.event());
        Map<String, String> headers = new LinkedHashMap<>(event.headers());
        String topic = headers.get(TOPIC);
        if (topic == null || !user.mayRead(topic) || !isOwn(queue, user, headers)) {
            return null;
        }
        headers.keySet().removeAll(HEADERS);
        InboundMessage original = message(topic, event, headers, letter);
        // If the history of dead letters is set by hand, it also has what clients have published on its topics.
        return original.fault(Integer.MAX_VALUE, User.ANYONE) == null ? original : null;
    }

    /** Another user, or nobody, may have had a queue of that name. */
    private static boolean isOwn(QueueDefinition queue, User user, Map<String, String> headers) {
        String owner = headers.getOrDefault(OWNER, "");
        // Letters of data format 1 name no owner and no reason. They have no matches, so they show only the event.
        boolean isOfFormat1 = !headers.containsKey(REASON) && headers.size() < Wire.MAX_HEADERS;
        return owner.equals(queue.owner()) || (owner.isEmpty() && (user.isAdmin() || isOfFormat1));
    }

    private static InboundMessage message(
            String topic, Event event, Map<String, String> headers, StoredMessage stored) {
        InboundMessage message = new InboundMessage(topic, event.body(), event.format() == Event.Format.ROW);
        headers.forEach(message::header);
        MessageProperties properties =
                MessageProperties.of(stored.events(), stored.event()).ofContent();
        // Beside a full set of headers there is no room for them.
        return properties.equals(MessageProperties.NONE) || headers.size() >= Wire.MAX_HEADERS
                ? message
                : message.properties(properties);
    }
}
