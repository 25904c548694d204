package io.sluice.client.internal;

import io.sluice.client.SluiceException.Code;
import java.nio.ByteBuffer;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * How a client opens.
 *
 * @param producer under this id, the broker drops the events that it has had from an earlier connection
 * @param whenSlow null to be disconnected, empty to lose the oldest events, or the field by which to keep the newest
 * @param asksForSets whether it asks if the broker has filter sets, and all else that came with them
 */
public record Hello(
        int heartbeatMillis,
        @Nullable UUID producer,
        @Nullable String whenSlow,
        @Nullable Credentials credentials,
        boolean wantsEpoch,
        boolean asksForSets) {
    private static final int PRODUCER = 2;
    private static final int WHEN_SLOW = 3;
    private static final int CREDENTIALS = 4;
    private static final int WANTS_EPOCH = 6;
    private static final int ASKS_FOR_SETS = 8;
    private static final int PRODUCER_BYTES = 16;

    public static Hello read(FrameReader frame) {
        int oldest = frame.varint();
        int newest = frame.varint();
        if (oldest > Wire.VERSION || newest < Wire.VERSION) {
            throw new MalformedFrameException(
                    Code.UNSUPPORTED,
                    "the client speaks versions " + oldest + " to " + newest + ", and this broker version "
                            + Wire.VERSION);
        }
        int heartbeatMillis = frame.varint();
        UUID producer = null;
        String whenSlow = null;
        Credentials credentials = null;
        boolean wantsEpoch = false;
        boolean asksForSets = false;
        while (frame.hasMore()) {
            int option = frame.varint();
            switch (option) {
                case PRODUCER -> producer = readId(frame);
                case WHEN_SLOW -> whenSlow = frame.text();
                case CREDENTIALS -> {
                    FrameReader both = frame.nested();
                    credentials = new Credentials(both.text(), both.text());
                }
                default -> {
                    if (option % 2 == 1) {
                        throw Storage.unknownOption(option);
                    }
                    wantsEpoch |= option == WANTS_EPOCH;
                    asksForSets |= option == ASKS_FOR_SETS;
                    frame.skipBytes();
                }
            }
        }
        return new Hello(heartbeatMillis, producer, whenSlow, credentials, wantsEpoch, asksForSets);
    }

    private static UUID readId(FrameReader frame) {
        ByteBuffer id = ByteBuffer.wrap(frame.bytes());
        if (id.remaining() != PRODUCER_BYTES) {
            throw frame.malformed("a producer's id has " + PRODUCER_BYTES + " bytes");
        }
        return new UUID(id.getLong(), id.getLong());
    }

    public FrameWriter write() {
        FrameWriter out = new FrameWriter()
                .begin(Wire.HELLO)
                .varint(Wire.VERSION)
                .varint(Wire.VERSION)
                .varint(heartbeatMillis);
        if (producer != null) {
            out.varint(PRODUCER)
                    .bytes(ByteBuffer.allocate(PRODUCER_BYTES)
                            .putLong(producer.getMostSignificantBits())
                            .putLong(producer.getLeastSignificantBits())
                            .array());
        }
        if (whenSlow != null) {
            out.varint(WHEN_SLOW).text(whenSlow);
        }
        if (credentials != null) {
            out.varint(CREDENTIALS)
                    .bytes(new FrameWriter()
                            .text(credentials.user())
                            .text(credentials.secret())
                            .toArray());
        }
        if (wantsEpoch) {
            out.varint(WANTS_EPOCH).bytes(new byte[0]);
        }
        if (asksForSets) {
            out.varint(ASKS_FOR_SETS).bytes(new byte[0]);
        }
        return out.end();
    }
}
