package io.sluice.broker.internal.event;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.broker.internal.security.User;
import io.sluice.client.internal.ReplyTo;
import io.sluice.core.Event;
import io.sluice.core.internal.read.EventBatch;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Reads and copies single events of a batch. */
public final class Events {
    private Events() {}

    /** A batch of one copy of the event, with more headers and, unless that is null, with a JSON body in place of its own. */
    public static EventBatch changed(
            EventBatch events, int event, Map<String, String> addedHeaders, byte @Nullable [] json) {
        byte[] data = events.data();
        int length = events.length(event) + (json == null ? 0 : json.length - events.bodyLength(event));
        EventBatch copy = new EventBatch(new byte[length], 0, 1);
        int endOfOwn = MessageProperties.endOfOwnHeaders(events, event);
        copyHeaders(events, events.firstHeader(event), endOfOwn, copy);
        addedHeaders.forEach((name, value) -> {
            byte[] both = (name + value).getBytes(UTF_8);
            int at = copy.append(both, 0, both.length);
            copy.addHeader(at, name.length(), at + name.length(), both.length - name.length());
        });
        copyHeaders(events, endOfOwn, events.endOfHeaders(event), copy);
        int bodyLength = json == null ? events.bodyLength(event) : json.length;
        copy.add(
                copy.append(data, events.topicAt(event), events.topicLength(event)),
                events.topicLength(event),
                json == null ? copy.append(data, events.bodyAt(event), bodyLength) : copy.append(json, 0, bodyLength),
                bodyLength,
                json == null && events.isRow(event));
        return copy;
    }

    private static void copyHeaders(EventBatch from, int first, int end, EventBatch to) {
        for (int header = first; header < end; header++) {
            to.addHeader(
                    to.append(from.data(), from.nameAt(header), from.nameLength(header)),
                    from.nameLength(header),
                    to.append(from.data(), from.valueAt(header), from.valueLength(header)),
                    from.valueLength(header));
        }
    }

    /** False on a temporary topic, whose events go only through the bindings of its owner. */
    public static boolean isReadableBy(User user, EventBatch events, int event) {
        return !isTemporary(events, event)
                && (user.isAdmin()
                        || (MessageProperties.isSystem(events, event)
                                ? user.mayReadSystem(events.topic(event))
                                : user.mayRead(events.topic(event))));
    }

    public static boolean isTemporary(EventBatch events, int event) {
        return events.topicLength(event) > 0
                && events.data()[events.topicAt(event)] == '$'
                && ReplyTo.isTemporary(events.topic(event));
    }

    /** A copy, without its {@link MessageProperties}. */
    public static Event toEvent(EventBatch events, int event) {
        Map<String, String> headers = new LinkedHashMap<>();
        forEachHeader(events, event, headers::put);
        return Event.of(events.body(event), events.isRow(event) ? Event.Format.ROW : Event.Format.JSON)
                .withTopic(events.topic(event))
                .withHeaders(headers);
    }

    public static void forEachHeader(EventBatch events, int event, BiConsumer<String, String> action) {
        int end = MessageProperties.endOfOwnHeaders(events, event);
        for (int header = events.firstHeader(event); header < end; header++) {
            action.accept(
                    new String(events.data(), events.nameAt(header), events.nameLength(header), UTF_8),
                    new String(events.data(), events.valueAt(header), events.valueLength(header), UTF_8));
        }
    }
}
