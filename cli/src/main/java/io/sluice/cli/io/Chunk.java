package io.sluice.cli.io;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.core.internal.read.EventBatch;
import io.sluice.core.internal.util.Ints;
import io.sluice.core.internal.value.JsonValues;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Consecutive records of one file, as events, with what is needed to report and to print them. */
public final class Chunk {
    /** What {@code $topic} is in a run over files. */
    static final byte[] TOPIC = "events".getBytes(UTF_8);

    /** Its bytes start with {@link #TOPIC}. A record that could not be read has an empty body. */
    public final EventBatch events;

    private final String source;
    private final byte @Nullable [] headerRow;
    private final Map<Integer, String> faults = new HashMap<>();

    /** For each record: its line, as two ints, then where its original text starts, and its length. */
    private final Ints records;

    /** {@code headerRow} is a CSV's, with its line end; it is null for JSON. */
    Chunk(String source, EventBatch events, int expectedRecords, byte @Nullable [] headerRow) {
        this.source = source;
        this.events = events;
        this.records = new Ints(4 * expectedRecords);
        this.headerRow = headerRow;
    }

    void add(long line, int bodyAt, int bodyLength, int originalAt, int originalLength) {
        events.add(0, TOPIC.length, bodyAt, bodyLength, headerRow != null);
        records.addLong(line);
        records.add(originalAt);
        records.add(originalLength);
    }

    void addFault(long line, String cause) {
        faults.put(events.size(), cause);
        add(line, 0, 0, 0, 0);
    }

    public byte @Nullable [] headerRow() {
        return headerRow;
    }

    public byte[] body(int record) {
        return Arrays.copyOfRange(
                events.data(), events.bodyAt(record), events.bodyAt(record) + events.bodyLength(record));
    }

    /** {@code FILE:LINE}. */
    public String place(int record) {
        return source + ":" + line(record);
    }

    long line(int record) {
        return Ints.longAt(records.items, 4 * record);
    }

    /** {@code FILE:LINE: cause}, for a record whose body is not JSON. */
    public String describeFault(int record) {
        String cause = faults.get(record);
        return place(record) + ": "
                + (cause != null
                        ? cause
                        : JsonValues.fault(events.data(), events.bodyAt(record), events.bodyLength(record)));
    }

    /** Writes the record as it came, except that JSON loses its line breaks. */
    public void writeOriginal(int record, Stdout out) {
        int at = records.items[4 * record + 2];
        int length = records.items[4 * record + 3];
        if (headerRow == null) {
            out.writeOnOneLine(events.data(), at, length).write('\n');
        } else {
            out.write(events.data(), at, length)
                    .write(headerRow.length > 1 && headerRow[headerRow.length - 2] == '\r' ? "\r\n" : "\n");
        }
    }
}
