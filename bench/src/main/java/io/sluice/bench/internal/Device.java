package io.sluice.bench.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.client.internal.FrameWriter;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import java.nio.ByteBuffer;

/** An MQTT 3.1.1 client with a stored session and a will. Sending and awaiting are apart, so that one thread can have thousands under way. */
final class Device implements AutoCloseable {
    private static final int TIMEOUT_MILLIS = 120_000;
    private static final int BUFFER_BYTES = 512;

    // The first bytes of packets.
    private static final int CONNECT = 0x10;
    private static final int RETAINED_PUBLISH = 0x33;
    private static final int PUBACK = 0x40;
    private static final int SUBSCRIBE = 0x82;

    /** A user's name, a password, and a retained will of QoS 1. */
    private static final int CONNECT_FLAGS = 0xEC;

    private final String name;
    private final Socket socket;
    private final DataInputStream in;

    /** Connects, and sends its CONNECT. */
    Device(String address, String name, String secret) throws IOException {
        URI broker = URI.create("mqtt://" + address);
        this.name = name;
        this.socket = new Socket(broker.getHost(), broker.getPort());
        socket.setTcpNoDelay(true);
        socket.setSoTimeout(TIMEOUT_MILLIS);
        this.in = new DataInputStream(new BufferedInputStream(socket.getInputStream(), BUFFER_BYTES));
        send(
                CONNECT,
                "MQTT",
                (short) (4 << Byte.SIZE | CONNECT_FLAGS),
                (short) 0,
                name,
                topic("state"),
                "offline",
                name,
                secret);
    }

    String topic(String leaf) {
        return "devices/" + name + "/" + leaf;
    }

    /** Says whether the broker has let it in. */
    boolean awaitConnAck() throws IOException {
        return read().get(1) == 0;
    }

    void subscribe(String one, String other) throws IOException {
        send(SUBSCRIBE, (short) 1, one, new byte[] {1}, other, new byte[] {1});
    }

    /** Takes an event of QoS 1, acknowledges it, and returns its body. */
    String take() throws IOException {
        ByteBuffer packet = read();
        send(PUBACK, packet.position(Short.BYTES + packet.getShort(0)).getShort());
        return UTF_8.decode(packet).toString();
    }

    void sayOnline() throws IOException {
        send(RETAINED_PUBLISH, topic("state"), (short) 1, "online".getBytes(UTF_8));
    }

    /** The next packet, without its fixed header. */
    ByteBuffer read() throws IOException {
        return ByteBuffer.wrap(in.readNBytes(Math.toIntExact(PlainMqtt.readLength(in))));
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }

    /** A text has its length first. */
    private void send(int firstByte, Object... fields) throws IOException {
        ByteArrayOutputStream body = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(body);
        for (Object field : fields) {
            if (field instanceof String text) {
                out.writeUTF(text);
            } else if (field instanceof Short number) {
                out.writeShort(number);
            } else {
                out.write((byte[]) field);
            }
        }
        byte[] length = new FrameWriter().varint(body.size()).toArray();
        socket.getOutputStream()
                .write(ByteBuffer.allocate(1 + length.length + body.size())
                        .put((byte) firstByte)
                        .put(length)
                        .put(body.toByteArray())
                        .array());
    }
}
