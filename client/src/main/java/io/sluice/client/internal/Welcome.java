package io.sluice.client.internal;

/**
 * What the broker announces in the handshake.
 *
 * @param epoch the store's epoch, or 0 unless the client asked for it and the broker has one
 * @param hasSets whether the broker has filter sets, joins, replays with an end and steps; false unless the client asked
 * @param isRelayed whether the connection goes through a follower of a cluster
 */
public record Welcome(
        int version,
        int heartbeatMillis,
        int maxFrameBytes,
        int maxEventBytes,
        int maxFilterBytes,
        int credit,
        long epoch,
        boolean hasSets,
        boolean isRelayed) {
    private static final int EPOCH = 2;
    private static final int HAS_SETS = 4;
    private static final int RELAYED = 6;

    public static Welcome read(FrameReader frame) {
        int version = frame.varint();
        int heartbeatMillis = frame.varint();
        int maxFrameBytes = frame.varint();
        int maxEventBytes = frame.varint();
        int maxFilterBytes = frame.varint();
        int credit = frame.varint();
        long epoch = 0;
        boolean hasSets = false;
        boolean isRelayed = false;
        boolean isUnderstood = version == Wire.VERSION && heartbeatMillis != 0;
        while (frame.hasMore()) {
            int option = frame.varint();
            FrameReader value = frame.nested();
            epoch = option == EPOCH ? Wire.epochIn(value) : epoch;
            hasSets |= option == HAS_SETS;
            isRelayed |= option == RELAYED;
            isUnderstood &= option % 2 == 0;
        }
        if (!isUnderstood) {
            throw frame.malformed("the broker chose a version, heart-beat or option that was not offered");
        }
        return new Welcome(
                version,
                heartbeatMillis,
                maxFrameBytes,
                maxEventBytes,
                maxFilterBytes,
                credit,
                epoch,
                hasSets,
                isRelayed);
    }

    public FrameWriter write() {
        FrameWriter out = new FrameWriter()
                .begin(Wire.WELCOME)
                .varint(version)
                .varint(heartbeatMillis)
                .varint(maxFrameBytes)
                .varint(maxEventBytes)
                .varint(maxFilterBytes)
                .varint(credit);
        if (epoch != 0) {
            out.varint(EPOCH).bytes(new FrameWriter().varint(epoch).toArray());
        }
        if (hasSets) {
            out.varint(HAS_SETS).bytes(new byte[0]);
        }
        if (isRelayed) {
            out.varint(RELAYED).bytes(new byte[0]);
        }
        return out.end();
    }
}
