package io.sluice.broker.internal.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.broker.internal.codec.RecordReader;
import io.sluice.broker.internal.store.QueueAttributes;
import io.sluice.broker.internal.store.QueueDefinition;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.stream.LongStream;

/** Reads the store's keys and values, as docs/data-format.md lists them, without the store's own code. */
final class DiskFormat {
    record EventName(String topic, String id) {}

    record ReferenceRecord(long queueId, long offset, int size, long timeMillis, int failures) {}

    private DiskFormat() {}

    static byte[] key(char letter, long... numbers) {
        ByteBuffer key = ByteBuffer.allocate(1 + numbers.length * Long.BYTES).put((byte) letter);
        LongStream.of(numbers).forEach(key::putLong);
        return key.array();
    }

    static long number(byte[] key, int index) {
        return ByteBuffer.wrap(key).getLong(1 + index * Long.BYTES);
    }

    static RecordReader fields(byte[] value) {
        return new RecordReader(value, 1, value.length - 1);
    }

    static QueueDefinition definition(byte[] value) {
        RecordReader in = fields(value);
        QueueDefinition.Kind kind = switch (in.intNumber()) {
            case 1 -> QueueDefinition.Kind.DURABLE;
            case 2 -> QueueDefinition.Kind.GROUP;
            case 3 -> QueueDefinition.Kind.HISTORY;
            case 4 -> QueueDefinition.Kind.LAST_VALUES;
            default -> QueueDefinition.Kind.DELETED;
        };
        return new QueueDefinition(kind, in.text(), in.text(), in.text(), in.text(), attributes(in.intNumber()));
    }

    /** The id is the first header of every event of the simulation. */
    static EventName eventName(byte[] value) {
        RecordReader in = fields(value);
        in.number();
        String topic = in.text();
        in.number();
        in.skipBytes();
        return new EventName(topic, in.text());
    }

    static ReferenceRecord reference(byte[] key, byte[] value) {
        return reference(number(key, 0), number(key, 1), fields(value));
    }

    /** The references in one record of the fan-out journal. */
    static List<ReferenceRecord> journal(byte[] value) {
        RecordReader in = fields(value);
        List<ReferenceRecord> events = new ArrayList<>();
        for (int left = in.intNumber(); left > 0; left--) {
            events.add(reference(0, in.number(), in));
        }
        List<ReferenceRecord> references = new ArrayList<>();
        while (in.hasMore()) {
            long queueId = in.number();
            BitSet.valueOf(new long[] {in.number()}).stream()
                    .mapToObj(events::get)
                    .forEach(event -> references.add(
                            new ReferenceRecord(queueId, event.offset(), event.size(), event.timeMillis(), 0)));
        }
        return references;
    }

    static byte[] stateKey(String key) {
        return ("S" + SessionStates.NAMESPACE + "\0" + key).getBytes(UTF_8);
    }

    static String stateKey(byte[] key) {
        return new String(key, UTF_8).substring(stateKey("").length);
    }

    private static QueueAttributes attributes(int bits) {
        return new QueueAttributes((bits & 1) != 0, (bits & 2) != 0, (bits & 4) != 0);
    }

    private static ReferenceRecord reference(long queueId, long offset, RecordReader in) {
        int size = in.intNumber();
        long timeMillis = in.number();
        in.flag();
        int failures = in.intNumber();
        in.number();
        return new ReferenceRecord(queueId, offset, size, timeMillis, failures);
    }
}
