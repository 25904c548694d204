package io.sluice.broker.internal.store.rocks;

import java.nio.ByteBuffer;

/** A byte in the write-ahead logs: the number of a log, and an offset in it. Later writes have greater positions. */
record LogPosition(long log, long offset) implements Comparable<LogPosition> {
    static final int BYTES = 2 * Long.BYTES;

    static LogPosition read(ByteBuffer from) {
        return new LogPosition(from.getLong(), from.getLong());
    }

    ByteBuffer write(ByteBuffer to) {
        return to.putLong(log).putLong(offset);
    }

    boolean isAfter(LogPosition other) {
        return compareTo(other) > 0;
    }

    /** Names the log in messages. */
    String file() {
        return "db/" + DatabaseFiles.logName(log);
    }

    @Override
    public int compareTo(LogPosition other) {
        return log != other.log ? Long.compare(log, other.log) : Long.compare(offset, other.offset);
    }
}
