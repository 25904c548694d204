package io.sluice.client.internal;

/** What the broker announces in the handshake. */
public record Welcome(
        int version, int heartbeatMillis, int maxFrameBytes, int maxEventBytes, int maxFilterBytes, int credit) {
    public static Welcome read(FrameReader frame) {
        Welcome welcome = new Welcome(
                frame.varint(), frame.varint(), frame.varint(), frame.varint(), frame.varint(), frame.varint());
        if (frame.unknownRequiredOption() >= 0 || welcome.version != Wire.VERSION || welcome.heartbeatMillis == 0) {
            throw frame.malformed("the broker chose a version, heart-beat or option that was not offered");
        }
        return welcome;
    }

    public FrameWriter write() {
        return new FrameWriter()
                .begin(Wire.WELCOME)
                .varint(version)
                .varint(heartbeatMillis)
                .varint(maxFrameBytes)
                .varint(maxEventBytes)
                .varint(maxFilterBytes)
                .varint(credit)
                .end();
    }
}
