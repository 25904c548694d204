package io.sluice.broker.internal.bridge;

import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.codec.RecordWriter;

/**
 * A place in a source. A queue's has the time too, since a source that is restored from a backup gives out its offsets
 * again, but at later times.
 */
public record Position(long timeMillis, long offset) {
    public static final Position START = new Position(0, 0);

    /** Reads what {@link #toString} gives. */
    public static Position parse(String text) {
        if (!text.matches("[0-9]{1,18}-[0-9]{1,18}")) {
            throw new SluiceException(Code.BAD_REQUEST, false, "a position is a time and an offset, as in 0-0");
        }
        String[] parts = text.split("-", 2);
        return new Position(Long.parseLong(parts[0]), Long.parseLong(parts[1]));
    }

    static Position read(RecordReader in) {
        return new Position(in.number(), in.number());
    }

    RecordWriter writeTo(RecordWriter out) {
        return out.number(timeMillis).number(offset);
    }

    boolean isAfter(Position other) {
        return timeMillis != other.timeMillis ? timeMillis > other.timeMillis : offset > other.offset;
    }

    @Override
    public String toString() {
        return timeMillis + "-" + offset;
    }
}
