package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.event.Events;
import io.sluice.broker.internal.event.InboundMessage;
import io.sluice.broker.internal.event.MatchList;
import io.sluice.broker.internal.event.MessageProperties;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.store.QueueDefinition;
import io.sluice.broker.internal.store.StoredMessage;
import io.sluice.client.internal.ReplyTo;
import io.sluice.client.internal.Wire;
import io.sluice.core.Event;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The form of a dead letter: the event, on the topic {@code dead-letter/QUEUE}, with headers that say where it was and why it died. */
public final class DeadLetter {
    // The broker's own reasons. A webhook gives its endpoint's answer.
    static final String REJECTED = "rejected";
    static final String TIMED_OUT = "ack timeout";
    static final String DISCONNECTED = "consumer disconnected";

    /** For an event whose last failure was before a restart, or whose queue has since been given fewer tries. */
    static final String NO_TRIES_LEFT = "no tries left";

    public static final String TOPIC = "sluice-topic";
    public static final String REASON = "sluice-reason";
    public static final String REJECTED_BY = "sluice-rejected-by";

    private static final String OFFSET = "sluice-offset";

    private static final String TRIES = "sluice-tries";
    private static final String OWNER = "sluice-owner";
    private static final String MATCHES = MatchList.HEADER;

    private static final Set<String> HEADERS = Set.of(TOPIC, OFFSET, REASON, TRIES, OWNER, MATCHES, REJECTED_BY);

    private static final Pattern COUNT = Pattern.compile("[0-9]{1,9}");

    /** What every protocol can carry in a header. A longer list is kept too, but only for a redrive. */
    private static final int MAX_MATCHES_BYTES = 16 << 10;

    /**
     * What a stored letter says of itself.
     *
     * @param owner its queue's, or empty if that had none. Null in a letter of data format 1, which does not say.
     * @param topic where the event was
     * @param reason empty in a letter of data format 1
     */
    record Letter(@Nullable String owner, String topic, String reason, int tries, InboundMessage original) {}

    private DeadLetter() {}

    static String topicOf(QueueDefinition queue) {
        return topicOf(queue.givenName());
    }

    /** The name is a queue's, a rule's or a bridge's. */
    public static String topicOf(String name) {
        return Retention.DEAD_LETTER_TOPIC + "/" + name;
    }

    /** Null for an event that is a dead letter already. The history has it, and it would go round for ever. Null too for an event of a temporary queue, which nobody else may read. */
    static @Nullable InboundMessage of(
            QueueDefinition queue,
            long offset,
            int failures,
            StoredMessage stored,
            @Nullable MatchList matches,
            String reason) {
        Event event = Events.toEvent(stored.events(), stored.event());
        if ((Retention.namesDeadLetters(event.topic()) && event.headers().containsKey(TOPIC))
                || ReplyTo.isTemporary(event.topic())) {
            return null;
        }
        Map<String, String> added = new LinkedHashMap<>();
        // In the order of their importance, since an event may leave room for only some.
        added.put(TOPIC, event.topic());
        added.put(OFFSET, Long.toString(offset));
        if (!queue.owner().isEmpty()) {
            added.put(OWNER, queue.owner());
        }
        added.put(REASON, reason);
        added.put(
                queue.rule() == null ? TRIES : REJECTED_BY,
                queue.rule() == null ? Integer.toString(failures) : queue.givenName());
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

    /** Null unless the letter is from this queue, and this user may see it and give it back. */
    static @Nullable Letter readFor(QueueDefinition queue, User user, StoredMessage stored) {
        Letter letter = stored.events().topic(stored.event()).equals(topicOf(queue)) ? read(stored) : null;
        return letter != null && isOwn(queue, user, letter.owner()) && user.mayRead(letter.topic()) ? letter : null;
    }

    /** Null if it is no letter. A history of dead letters that is set by hand also has what clients publish on its topics. */
    static @Nullable Letter read(StoredMessage stored) {
        Event event = Events.toEvent(stored.events(), stored.event());
        Map<String, String> headers = new LinkedHashMap<>(event.headers());
        String topic = headers.get(TOPIC);
        // A rule's letter is not for a queue that has the same name.
        if (topic == null || headers.containsKey(REJECTED_BY)) {
            return null;
        }
        // A later letter lacks its reason only if the event's own headers left no room for it.
        boolean isOfFormat1 = !headers.containsKey(REASON) && headers.size() < Wire.MAX_HEADERS;
        String owner = headers.getOrDefault(OWNER, isOfFormat1 ? null : "");
        String reason = headers.getOrDefault(REASON, "");
        String tries = headers.getOrDefault(TRIES, "");
        headers.keySet().removeAll(HEADERS);
        InboundMessage original = message(topic, event, headers, stored);
        return original.fault(Integer.MAX_VALUE, User.ANYONE) == null
                ? new Letter(
                        owner, topic, reason, COUNT.matcher(tries).matches() ? Integer.parseInt(tries) : 0, original)
                : null;
    }

    /**
     * Another user, or nobody, may have had a queue of that name. Letters of format 1 have no matches, so they show no more
     * than their event's topic does.
     */
    private static boolean isOwn(QueueDefinition queue, User user, @Nullable String owner) {
        return owner == null || owner.equals(queue.owner()) || (owner.isEmpty() && user.isAdmin());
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
