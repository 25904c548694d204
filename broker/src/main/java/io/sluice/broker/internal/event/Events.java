package io.sluice.broker.internal.event;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.core.Event;
import io.sluice.core.internal.read.EventBatch;
import java.util.function.BiConsumer;

/** Reads and copies single events of a batch. */
public final class Events {
    private Events() {}

    /** A copy, without its {@link MessageProperties}. */
    public static Event toEvent(EventBatch events, int event) {
        Event[] copy = {
            Event.of(events.body(event), events.isRow(event) ? Event.Format.ROW : Event.Format.JSON)
                    .withTopic(events.topic(event))
        };
        forEachHeader(events, event, (name, value) -> copy[0] = copy[0].withHeader(name, value));
        return copy[0];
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
