package io.sluice.mpi.internal.engine;

import io.sluice.core.internal.read.FieldColumns;
import io.sluice.core.internal.read.PackedColumns;
import io.sluice.mpi.RankException;
import io.sluice.mpi.internal.wire.Frame;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;

/** What the root sends to ranks: a byte for its kind, and what that kind needs. */
final class Request {
    /** Then the first event to match, and packed columns. */
    static final byte MATCH = 0;

    /** Then what {@link ChangeLog} wrote. */
    static final byte CHANGE = 1;

    /** Then, after four unused bytes, packed columns. */
    static final byte STUDY = 2;

    static final byte MEMORY = 3;

    static final int COLUMNS_AT = 1 + Integer.BYTES;

    private Request() {}

    static byte[] match(FieldColumns fields) {
        return withColumns(MATCH, fields);
    }

    static byte[] study(FieldColumns sample) {
        return withColumns(STUDY, sample);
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

    static int firstEvent(byte[] match) {
        return ByteBuffer.wrap(match).getInt(1);
    }

    /** Whether every rank gets it, even where a block goes to only one. */
    static boolean isForAll(byte[] request) {
        return request[0] != MATCH;
    }

    private static byte[] withColumns(byte kind, FieldColumns fields) {
        byte[] request = PackedColumns.pack(fields, COLUMNS_AT);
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
