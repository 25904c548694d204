package io.sluice.bench.internal;

import io.sluice.client.internal.FrameWriter;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.Socket;
import java.net.URI;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Just enough of an MQTT client for QoS 0. The usual libraries are slower than the brokers, and would hide the difference. */
final class PlainMqtt implements MeasuredBroker.Running {
    private static final int BUFFER_BYTES = 64 << 10;
    private static final byte[] CONNECT = {0x10, 12, 0, 4, 'M', 'Q', 'T', 'T', 4, 2, 0, 0, 0, 0};
    private static final byte[] TOPIC = {0, 5, 'b', 'e', 'n', 'c', 'h'};

    private final URI address;
    private final List<Socket> sockets = new CopyOnWriteArrayList<>();

    PlainMqtt(String address) {
        this.address = URI.create("mqtt://" + address);
    }

    @Override
    public MeasuredBroker.Publisher publisher() throws IOException {
        Socket socket = connect();
        OutputStream out = new BufferedOutputStream(socket.getOutputStream(), BUFFER_BYTES);
        Daemon.start("mqtt-client", () -> {
            for (; !socket.isClosed(); Thread.sleep(1)) {
                out.flush();
            }
            return socket;
        });
        return body -> {
            FrameWriter packet =
                    new FrameWriter(body.length + 16).varint(0x30).varint((long) TOPIC.length + body.length);
            out.write(ByteBuffer.allocate(packet.size() + TOPIC.length + body.length)
                    .put(packet.toArray())
                    .put(TOPIC)
                    .put(body)
                    .array());
        };
    }

    /** Its thread ends with its socket. If that is early, the load generator reports the events that did not come. */
    @Override
    public void subscribe(Runnable onEvent) throws IOException {
        DataInputStream in = subscribe();
        Daemon.start("mqtt-client", () -> {
            while (true) {
                skipPacket(in);
                onEvent.run();
            }
        });
    }

    /** Opens a connection to the topic {@code bench}, whose events the caller takes with {@link #skipPacket}. */
    DataInputStream subscribe() throws IOException {
        Socket socket = connect();
        socket.getOutputStream()
                .write(ByteBuffer.allocate(12)
                        .put(new byte[] {(byte) 0x82, 10, 0, 1})
                        .put(TOPIC)
                        .array());
        DataInputStream in = new DataInputStream(new BufferedInputStream(socket.getInputStream(), BUFFER_BYTES));
        skipPacket(in);
        return in;
    }

    @Override
    public void close() throws IOException {
        for (Socket socket : sockets) {
            socket.close();
        }
    }

    private Socket connect() throws IOException {
        Socket socket = new Socket(address.getHost(), address.getPort());
        sockets.add(socket);
        socket.setTcpNoDelay(true);
        socket.getOutputStream().write(CONNECT);
        if (!Arrays.equals(socket.getInputStream().readNBytes(4), new byte[] {0x20, 2, 0, 0})) {
            throw new IOException("the broker at " + address + " refused the connection");
        }
        return socket;
    }

    static void skipPacket(DataInputStream in) throws IOException {
        in.skipNBytes(readLength(in));
    }

    /** Reads a packet's fixed header, and returns how many bytes follow it. */
    static long readLength(DataInputStream in) throws IOException {
        in.readByte();
        long length = 0;
        for (int shift = 0, b = 0x80; b >= 0x80; shift += 7) {
            b = in.readUnsignedByte();
            length |= (b & 0x7FL) << shift;
        }
        return length;
    }
}
