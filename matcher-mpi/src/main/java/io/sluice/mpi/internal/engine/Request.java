package io.sluice.mpi.internal.engine;

import io.sluice.core.internal.read.FieldColumns;
import io.sluice.core.internal.read.PackedColumns;
import io.sluice.core.internal.util.Meter;
import io.sluice.mpi.RankException;
import io.sluice.mpi.internal.wire.Frame;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;

/** What the root sends to ranks: a byte for its kind, and what that kind needs. */
final class Request {
    /** Then a {@link Task}, and packed columns. */
    static final byte MATCH = 0;

    /** Then what {@link ChangeLog} wrote. */
    static final byte CHANGE = 1;

    /** Then, after the room of a task, packed columns. */
    static final byte STUDY = 2;

    static final byte MEMORY = 3;

    static final int COLUMNS_AT = 1 + 2 * Integer.BYTES + 2 * Long.BYTES;

    /** Which events of a block to match, and within what limits on each rank. */
    record Task(int firstEvent, int endOfEvents, long maxSteps, long maxBytes) {
        private static final long NO_LIMITS = -1;

        Task(int firstEvent, int endOfEvents) {
            this(firstEvent, endOfEvents, NO_LIMITS, NO_LIMITS);
        }

        boolean isLimited() {
            return maxBytes != NO_LIMITS;
        }
    }

    private Request() {}

    static byte[] match(FieldColumns fields) {
        return match(fields, new Task(0, fields.events()), new Meter());
    }

    /** Charges for the request as temporary memory. */
    static byte[] match(FieldColumns fields, Task task, Meter meter) {
        byte[] request = withColumns(MATCH, fields, meter);
        ByteBuffer.wrap(request)
                .position(1)
                .putInt(task.firstEvent())
                .putInt(task.endOfEvents())
                .putLong(task.maxSteps())
                .putLong(task.maxBytes());
        return request;
    }

    static byte[] study(FieldColumns sample) {
        return withColumns(STUDY, sample, new Meter());
    }

    static byte[] memory() {
        return new byte[] {MEMORY};
    }

    /** The same block, from an event on. */
    static byte[] from(int firstEvent, byte[] match) {
        return firstEvent == 0
                ? match
                : ByteBuffer.wrap(match.clone()).putInt(1, firstEvent).array();
    }

    static Task task(byte[] match) {
        ByteBuffer in = ByteBuffer.wrap(match).position(1);
        return new Task(in.getInt(), in.getInt(), in.getLong(), in.getLong());
    }

    /** Whether every rank gets it, even where a block goes to only one. */
    static boolean isForAll(byte[] request) {
        return request[0] != MATCH;
    }

    private static byte[] withColumns(byte kind, FieldColumns fields, Meter meter) {
        byte[] request = PackedColumns.pack(fields, COLUMNS_AT, meter);
        // Here, since on its way to the ranks it would pass for their fault and be tried again.
        if (request.length > Frame.MAX_PAYLOAD_BYTES) {
            throw new UncheckedIOException(
                    new RankException("the fields of " + fields.events() + " events take " + request.length
                            + " bytes, and ranks can be sent " + Frame.MAX_PAYLOAD_BYTES + "; use smaller events"));
        }
        request[0] = kind;
        return request;
    }
}
