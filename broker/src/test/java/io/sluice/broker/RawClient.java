package io.sluice.broker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;

/** A client written from docs/protocol.md alone, which shares no code with ours and can break the rules. */
final class RawClient implements AutoCloseable {
    record Frame(int type, ByteBuffer fields) {
        long number() {
            long value = 0;
            for (int shift = 0; ; shift += 7) {
                byte b = fields.get();
                value |= (long) (b & 0x7F) << shift;
                if (b >= 0) {
                    return value;
                }
            }
        }

        String text() {
            byte[] bytes = new byte[(int) number()];
            fields.get(bytes);
            return new String(bytes, UTF_8);
        }

        /** Code, retry, column and reason. */
        String failure() {
            return number() + " " + number() + " " + number() + " " + text();
        }
    }

    static final byte[] MAGIC = {(byte) 0xF5, 'S', 'L', 'C'};

    private final Socket socket = new Socket();
    private final DataInputStream in;

    RawClient(Broker broker) throws IOException {
        this(RawText.port(broker));
    }

    RawClient(int port) throws IOException {
        socket.setReceiveBufferSize(16 << 10);
        socket.setSoTimeout(30_000);
        socket.setTcpNoDelay(true);
        socket.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
        in = new DataInputStream(socket.getInputStream());
    }

    static RawClient welcomed(Broker broker) throws IOException {
        RawClient client = new RawClient(broker);
        client.write(MAGIC);
        client.send(1, 1, 1, 0);
        client.expect(2);
        return client;
    }

    static RawClient subscribed(Broker broker, String topic) throws IOException {
        RawClient client = welcomed(broker);
        client.send(6, 1, topic, "");
        client.expect(8);
        return client;
    }

    /** Numbers become varints, and strings and byte arrays get their length first. */
    static byte[] frame(int type, Object... fields) {
        ByteArrayOutputStream body = new ByteArrayOutputStream();
        for (Object field : fields) {
            byte[] bytes =
                    field instanceof String text ? text.getBytes(UTF_8) : field instanceof byte[] raw ? raw : null;
            long number = bytes == null ? ((Number) field).longValue() : bytes.length;
            for (; number > 0x7F; number >>>= 7) {
                body.write((int) number | 0x80);
            }
            body.write((int) number);
            body.writeBytes(bytes == null ? new byte[0] : bytes);
        }
        return ByteBuffer.allocate(5 + body.size())
                .putInt(1 + body.size())
                .put((byte) type)
                .put(body.toByteArray())
                .array();
    }

    void send(int type, Object... fields) throws IOException {
        write(frame(type, fields));
    }

    void write(byte[] bytes) throws IOException {
        socket.getOutputStream().write(bytes);
    }

    /** The next frame that is no heart-beat. */
    Frame next() throws IOException {
        Frame frame = nextOfAnyType();
        return frame.type() == 11 ? next() : frame;
    }

    Frame nextOfAnyType() throws IOException {
        byte[] frame = new byte[in.readInt()];
        in.readFully(frame);
        return new Frame(frame[0], ByteBuffer.wrap(frame, 1, frame.length - 1));
    }

    Frame expect(int type) throws IOException {
        Frame frame = next();
        assertThat(frame.type()).isEqualTo(type);
        return frame;
    }

    /** Reads to the end of the stream, and returns the failure in the CLOSE frame before it. */
    String closeReason() throws IOException {
        Frame frame = next();
        while (frame.type() != 12) {
            frame = next();
        }
        assertThat(rest()).isEmpty();
        return frame.failure();
    }

    void shutdownOutput() throws IOException {
        socket.shutdownOutput();
    }

    String rest() throws IOException {
        return new String(in.readAllBytes(), UTF_8);
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
