package io.sluice.broker.internal.store;

import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.codec.RecordWriter;
import io.sluice.core.internal.read.EventBatch;

/**
 * An event on disk: flags, its topic, any headers as a count and then names and values, its body, and the time when it was
 * received. That time is left out if it is the time when the event was stored, as it always is in format 1.
 */
final class EventRecord {
    private static final int ROW = 1;
    private static final int HAS_HEADERS = 2;

    private EventRecord() {}

    static RecordWriter write(EventBatch events, int event, long storedMillis) {
        long receivedMillis = events.timeMillis(event);
        // A redriven event is not matched again, and has no time of its own.
        boolean hasTime = receivedMillis != 0 && receivedMillis != storedMillis;
        byte[] data = events.data();
        int first = events.firstHeader(event);
        int end = events.endOfHeaders(event);
        // Sized exactly, so that a large event is copied only once.
        int size = 2 + sizeOf(events.topicLength(event)) + sizeOf(events.bodyLength(event));
        size += hasTime ? RecordWriter.sizeOf(receivedMillis) : 0;
        size += end > first ? RecordWriter.sizeOf(end - first) : 0;
        for (int header = first; header < end; header++) {
            size += sizeOf(events.nameLength(header)) + sizeOf(events.valueLength(header));
        }
        RecordWriter out = new RecordWriter(size)
                .number(Keys.EVENT)
                .number((events.isRow(event) ? ROW : 0) | (end > first ? HAS_HEADERS : 0))
                .bytes(data, events.topicAt(event), events.topicLength(event));
        if (end > first) {
            out.number(end - first);
        }
        for (int header = first; header < end; header++) {
            out.bytes(data, events.nameAt(header), events.nameLength(header))
                    .bytes(data, events.valueAt(header), events.valueLength(header));
        }
        out.bytes(data, events.bodyAt(event), events.bodyLength(event));
        return hasTime ? out.number(receivedMillis) : out;
    }

    /** A batch of the one event, over the record's own bytes. */
    static EventBatch read(byte[] record, long storedMillis) {
        EventBatch events = new EventBatch(record, record.length, 1);
        RecordReader in = Keys.fields(record);
        int flags = in.intNumber();
        int topicLength = in.skipBytes();
        int topicAt = in.position() - topicLength;
        for (int left = (flags & HAS_HEADERS) == 0 ? 0 : in.intNumber(); left > 0; left--) {
            int nameLength = in.skipBytes();
            int nameAt = in.position() - nameLength;
            int valueLength = in.skipBytes();
            events.addHeader(nameAt, nameLength, in.position() - valueLength, valueLength);
        }
        int bodyLength = in.skipBytes();
        events.add(topicAt, topicLength, in.position() - bodyLength, bodyLength, (flags & ROW) != 0);
        events.setTime(in.hasMore() ? in.number() : storedMillis);
        return events;
    }

    private static int sizeOf(int length) {
        return RecordWriter.sizeOf(length) + length;
    }
}
