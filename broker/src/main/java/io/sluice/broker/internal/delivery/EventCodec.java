package io.sluice.broker.internal.delivery;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.client.internal.EventLayout;
import io.sluice.client.internal.FrameWriter;
import io.sluice.core.Event;
import io.sluice.core.internal.read.EventBatch;
import java.util.function.BiConsumer;

/** Events between batches and their encoding, which is the same on the wire and on disk. */
public final class EventCodec {
    private EventCodec() {}

    /** A copy, without its {@link Extras}. */
    public static Event toEvent(EventBatch events, int event) {

        Event[] copy = {
            Event.of(events.body(event), events.isRow(event) ? Event.Format.ROW : Event.Format.JSON)
                    .withTopic(events.topic(event))
        };
        forEachHeader(events, event, (name, value) -> copy[0] = copy[0].withHeader(name, value));
        return copy[0];
    }

    public static void forEachHeader(EventBatch events, int event, BiConsumer<String, String> action) {
        for (int header = events.firstHeader(event), end = Extras.endOfOwnHeaders(events, event);
                header < end;
                header++) {
            action.accept(
                    new String(events.data(), events.nameAt(header), events.nameLength(header), UTF_8),
                    new String(events.data(), events.valueAt(header), events.valueLength(header), UTF_8));
        }
    }

    /** All but the body. */
    public static void writeEnvelope(FrameWriter out, EventBatch events, int event, boolean withExtras) {
        int endOfHeaders = withExtras ? events.endOfHeaders(event) : Extras.endOfOwnHeaders(events, event);
        byte[] data = events.data();
        int firstHeader = events.firstHeader(event);
        EventLayout.writeStart(
                out,
                events.isRow(event),
                data,
                events.topicAt(event),
                events.topicLength(event),
                endOfHeaders - firstHeader);
        for (int header = firstHeader; header < endOfHeaders; header++) {
            out.bytes(data, events.nameAt(header), events.nameLength(header))
                    .bytes(data, events.valueAt(header), events.valueLength(header));
        }
    }

    public static void writeBody(FrameWriter out, EventBatch events, int event) {
        out.bytes(events.data(), events.bodyAt(event), events.bodyLength(event));
    }

    /** Adds the event that was just read from bytes which lie in the batch from {@code base} on. */
    public static void add(EventLayout layout, EventBatch events, int base) {
        int[] headers = layout.headers;
        for (int i = 0; i < 4 * layout.headerCount; i += 4) {
            events.addHeader(base + headers[i], headers[i + 1], base + headers[i + 2], headers[i + 3]);
        }
        events.add(base + layout.topicAt, layout.topicLength, base + layout.bodyAt, layout.bodyLength, layout.row);
    }
}
