package io.sluice.broker.internal.protocol;

import io.sluice.broker.internal.codec.RecordReader;
import io.sluice.broker.internal.event.MatchList;
import java.nio.ByteBuffer;

/** Reads a match list one match at a time, for a writer that must stop and go on later. */
public final class MatchCursor {
    private final RecordReader in;
    private final boolean showsPayloads;
    private byte[] entries = new byte[0];
    private int idAt;
    private int idLength;
    private int payloadLength;

    public MatchCursor(MatchList matches) {
        matches.forEach((bytes, a, b, c, d) -> entries = bytes);
        in = new RecordReader(entries);
        showsPayloads = matches.showsPayloads();
    }

    public boolean next() {
        if (!in.hasMore()) {
            return false;
        }
        idLength = in.skipBytes();
        idAt = in.position() - idLength;
        payloadLength = in.skipBytes();
        return true;
    }

    public ByteBuffer id() {
        return ByteBuffer.wrap(entries, idAt, idLength);
    }

    public ByteBuffer payload() {
        return ByteBuffer.wrap(entries, in.position() - payloadLength, showsPayloads ? payloadLength : 0);
    }
}
