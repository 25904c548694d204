package io.sluice.cli.internal.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.cli.internal.io.Stdout;
import io.sluice.core.internal.read.EventBatch;
import io.sluice.core.internal.read.LenientBody;
import io.sluice.core.internal.util.Ints;
import io.sluice.core.internal.util.Meter;
import io.sluice.core.internal.value.JsonValues;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Consecutive records of one file, as events, with what is needed to report and to print them. */
public final class Chunk {
    /** That a column has a cell with two meanings, which was either left in doubt or guessed at. */
    record Remark(String column, boolean isInDoubt) {}

    /** What {@code $topic} is in a run over files, by default. */
    static final byte[] TOPIC = "events".getBytes(UTF_8);

    /** Its bytes start with {@link #TOPIC}. A record that could not be read has an empty body. */
    public final EventBatch events;

    /** The warning about the first cell of each. */
    final Map<Remark, String> remarks = new LinkedHashMap<>(0);

    /** The warnings about rows that are valid, and yet may have been misread. */
    final List<String> doubts = new ArrayList<>(0);

    boolean endsWithTotals;

    final String source;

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

    /** A chunk over the same bytes, for the same records in another form. */
    Chunk emptyTwin(byte @Nullable [] itsHeaderRow) {
        return new Chunk(
                source, new EventBatch(events.data(), events.usedBytes(), events.size()), events.size(), itsHeaderRow);
    }

    /** Adds a record of the chunk whose twin this is, with a new body. */
    void addRewritten(Chunk twin, int record, byte[] body) {
        add(
                twin.line(record),
                events.append(body, 0, body.length),
                body.length,
                twin.events.bodyAt(record),
                twin.events.bodyLength(record));
    }

    void addRemark(Remark remark, long line, String warning) {
        remarks.computeIfAbsent(remark, first -> source + ":" + line + ": " + warning);
    }

    void addFault(long line, String cause) {
        faults.put(events.size(), cause);
        add(line, 0, 0, 0, 0);
    }

    /** The same records, as events on another topic. */
    public Chunk onTopic(String topic) {
        Chunk moved = emptyTwin(headerRow);
        byte[] name = topic.getBytes(UTF_8);
        int at = moved.events.append(name, 0, name.length);
        for (int record = 0; record < events.size(); record++) {
            moved.events.add(at, name.length, events.bodyAt(record), events.bodyLength(record), headerRow != null);
        }
        moved.records.add(records.items, 0, records.size);
        moved.faults.putAll(faults);
        return moved;
    }

    public byte @Nullable [] headerRow() {
        return headerRow;
    }

    /** Null for a record that has a {@link #fault}, or is not UTF-8. */
    @Nullable
    String text(int record) {
        String text = new String(events.data(), events.bodyAt(record), events.bodyLength(record), UTF_8);
        boolean isMangled = text.indexOf('\uFFFD') >= 0 && !Arrays.equals(events.body(record), text.getBytes(UTF_8));
        return isMangled || events.bodyLength(record) == 0 ? null : text;
    }

    /** Whether the record could not be cut out of its file, and so has no body. */
    public boolean hasFault(int record) {
        return events.bodyLength(record) == 0;
    }

    /** Once its fields have been read: whether the record is anything but strict JSON. One with a fault has an empty body, which is no empty text. */
    public boolean isOdd(int record) {
        return events.isMalformed(record) || events.isRepaired(record) || hasFault(record);
    }

    boolean startsWith(int record, char first) {
        return !hasFault(record) && events.data()[events.bodyAt(record)] == first;
    }

    boolean spansLines(int record) {
        byte[] data = events.data();
        for (int at = events.bodyAt(record), end = at + events.bodyLength(record); at < end; at++) {
            if (data[at] == '\n' || data[at] == '\r') {
                return true;
            }
        }
        return false;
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
        return place(record) + ": " + fault(record);
    }

    String fault(int record) {
        String cause = faults.containsKey(record)
                ? faults.get(record)
                : text(record) == null
                        ? "the text is not UTF-8, though the file's start is; --encoding names the encoding of the whole file"
                        : String.valueOf(
                                JsonValues.fault(events.data(), events.bodyAt(record), events.bodyLength(record)));
        return cause.endsWith("the first value") ? cause + "; --format json reads values that share a line" : cause;
    }

    /** In nearly JSON, a line break may lie in a string, end a comment, or stand for a comma. */
    boolean needsLineBreaks(int record) {
        if (!spansLines(record)) {
            return false;
        }
        byte[] body = events.body(record);
        byte[] joined = new String(body, ISO_8859_1).replaceAll("[\\r\\n]", "").getBytes(ISO_8859_1);
        return !Arrays.equals(repaired(body), repaired(joined));
    }

    private static byte @Nullable [] repaired(byte[] body) {
        LenientBody read = LenientBody.read(body, 0, body.length, new Meter());
        return read == null ? null : read.toArray();
    }

    /** Writes the record as it came, except that JSON loses its line breaks, unless they have a meaning. */
    public void writeOriginal(int record, Stdout out) {
        int at = records.items[4 * record + 2];
        int length = records.items[4 * record + 3];
        if (headerRow == null && events.isRepaired(record) && needsLineBreaks(record)) {
            out.write(events.data(), at, length).write('\n');
        } else if (headerRow == null) {
            out.writeOnOneLine(events.data(), at, length).write('\n');
        } else {
            out.write(events.data(), at, length)
                    .write(headerRow.length > 1 && headerRow[headerRow.length - 2] == '\r' ? "\r\n" : "\n");
        }
    }
}
