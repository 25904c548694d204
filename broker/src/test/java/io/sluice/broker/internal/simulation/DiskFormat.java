package io.sluice.broker.internal.simulation;

import static io.sluice.broker.internal.simulation.Violation.require;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.broker.internal.event.MatchList;
import io.sluice.broker.internal.store.QueueAttributes;
import io.sluice.broker.internal.store.QueueDefinition;
import io.sluice.broker.internal.store.QueueIndex;
import io.sluice.broker.internal.store.QueueSettings;
import io.sluice.broker.internal.store.SetName;
import io.sluice.broker.internal.store.StoredFilter;
import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.codec.RecordWriter;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.LongStream;

/** Reads the store's keys and values, as docs/data-format.md lists them, without the store's own code. */
final class DiskFormat {
    /** {@code originOffset} is the offset that a dead letter had in its queue, or 0. */
    record EventName(String topic, String id, long originOffset) {}

    /** {@code matches} is null if the reference has no match list, or has a long one, which is stored apart. */
    record ReferenceRecord(
            long queueId,
            long offset,
            int size,
            long timeMillis,
            int failures,
            long retryAtMillis,
            int matchBytes,
            Map<String, String> matches) {
        boolean hasLongMatchList() {
            return matchBytes > 0 && matches == null;
        }
    }

    /** {@code backfill} is null once the queue has all that it is to get from the history. */
    record Totals(long watermark, QueueIndex.Backfill backfill) {}

    record SetRecord(String name, List<Long> layers) {}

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
            case 6 -> QueueDefinition.Kind.BINDING;
            default -> QueueDefinition.Kind.DELETED;
        };
        return new QueueDefinition(
                kind,
                in.text(),
                in.text(),
                in.text(),
                in.text(),
                attributes(in.intNumber()),
                in.flag() ? new SetName(in.text(), in.text()) : null,
                in.hasMore()
                        ? new QueueSettings(
                                in.number(),
                                in.flag(),
                                in.number(),
                                in.number(),
                                in.number(),
                                in.number(),
                                in.intNumber(),
                                null)
                        : QueueSettings.DEFAULT);
    }

    static Totals totals(byte[] value) {
        RecordReader in = fields(value);
        in.number();
        in.number();
        return new Totals(in.number(), in.hasMore() ? new QueueIndex.Backfill(in.number(), in.number()) : null);
    }

    static SetRecord set(byte[] value) {
        RecordReader in = fields(value);
        SetRecord set = new SetRecord(in.text(), new ArrayList<>());
        in.skipBytes();
        while (in.hasMore()) {
            set.layers().add(in.number());
        }
        return set;
    }

    static StoredFilter filter(byte[] key, byte[] value) {
        RecordReader in = fields(value);
        String id = new String(key, 1 + Long.BYTES, key.length - 1 - Long.BYTES, UTF_8);
        return new StoredFilter(id, in.text(), in.text(), in.text(), in.number());
    }

    /** The payloads by id. */
    static Map<String, String> matchList(RecordReader in) {
        int count = in.intNumber();
        Map<String, String> matches = new TreeMap<>();
        for (RecordReader entries = new RecordReader(in.bytes()); entries.hasMore(); ) {
            matches.put(entries.text(), entries.text());
        }
        require(matches.size() == count, "a stored match list has an id twice, or a wrong count");
        return matches;
    }

    /** Every event of the simulation has headers. */
    static EventName eventName(byte[] value) {
        RecordReader in = fields(value);
        in.number();
        String topic = in.text();
        Map<String, String> headers = new HashMap<>();
        for (int left = in.intNumber(); left > 0; left--) {
            headers.put(new String(in.bytes(), ISO_8859_1), new String(in.bytes(), ISO_8859_1));
        }
        return new EventName(
                topic, headers.get(Content.ID_HEADER), Long.parseLong(headers.getOrDefault("sluice-offset", "0")));
    }

    static ReferenceRecord reference(byte[] key, byte[] value) {
        return reference(number(key, 0), number(key, 1), fields(value), true);
    }

    /** The references in one record of the fan-out journal. */
    static List<ReferenceRecord> journal(byte[] value) {
        RecordReader in = fields(value);
        List<ReferenceRecord> events = new ArrayList<>();
        for (int left = in.intNumber(); left > 0; left--) {
            events.add(reference(0, in.number(), in, false));
        }
        List<ReferenceRecord> references = new ArrayList<>();
        while (in.hasMore()) {
            long first = in.number();
            long queueId = first == 0 ? in.number() : first;
            for (int i : BitSet.valueOf(new long[] {in.number()}).stream().toArray()) {
                ReferenceRecord event = events.get(i);
                MatchList list = first == 0 && in.flag() ? MatchList.read(in) : null;
                int bytes = list == null ? 0 : list.bytes();
                references.add(new ReferenceRecord(
                        queueId,
                        event.offset(),
                        event.size() + bytes,
                        event.timeMillis(),
                        0,
                        0,
                        bytes,
                        list == null
                                ? null
                                : matchList(new RecordReader(
                                        list.writeTo(new RecordWriter()).toArray()))));
            }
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
        return new QueueAttributes(
                (bits & 1) != 0,
                (bits & 2) != 0,
                (bits & 4) != 0,
                (bits & 8) != 0,
                (bits & 16) != 0,
                (bits & 32) != 0,
                (bits & 64) != 0,
                (bits & 128) != 0);
    }

    private static ReferenceRecord reference(long queueId, long offset, RecordReader in, boolean endsRecord) {
        int size = in.intNumber();
        long timeMillis = in.number();
        in.flag();
        int failures = in.intNumber();
        in.number();
        return endsRecord && in.hasMore()
                ? new ReferenceRecord(
                        queueId,
                        offset,
                        size,
                        timeMillis,
                        failures,
                        in.number(),
                        in.intNumber(),
                        in.hasMore() ? matchList(in) : null)
                : new ReferenceRecord(queueId, offset, size, timeMillis, failures, 0, 0, null);
    }
}
