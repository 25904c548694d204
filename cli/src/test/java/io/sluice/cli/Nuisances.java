package io.sluice.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.sluice.client.internal.FrameWriter;
import io.sluice.client.internal.Hello;
import io.sluice.client.internal.Storage;
import io.sluice.client.internal.Wire;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.SplittableRandom;
import java.util.UUID;

/** Connections that idle, stall, vanish or send rubbish. Each is opened again after a while, or when the broker has ended it. */
final class Nuisances implements AutoCloseable {
    /** For each, the start of an event that never ends, and a subscriber that never reads. */
    private static final List<String> OTHER_PROTOCOLS = List.of(
            "CONNECT\n\n\0SEND\ndestination:/topic/t\n\n",
            "CONNECT\n\n\0SUBSCRIBE\ndestination:/topic/load\nselector:k < 10\n\n\0",
            "\20\14\0\4MQTT\4\2\0\0\0\0\60\u0080\u0080\u0080\2\0\1t",
            "\20\14\0\4MQTT\4\2\0\0\0\0\u0082\25\0\1\0\20$where/k<10/load\1",
            "POST /topics/t HTTP/1.1\r\nHost: localhost\r\nContent-Length: 4000000\r\n\r\n",
            "GET /subscribe?topic=load&where=k%3C10 HTTP/1.1\r\nHost: localhost\r\n\r\n");

    private final SplittableRandom random = new SplittableRandom(1);
    private final InetSocketAddress broker;
    private final SocketChannel[] channels;
    private long opened;

    Nuisances(InetSocketAddress broker, int count) throws IOException {
        this.broker = broker;
        this.channels = new SocketChannel[count];
        for (int i = 0; i < count; i++) {
            open(i);
        }
    }

    long opened() {
        return opened;
    }

    /** Resets a random connection, and opens another in its place. */
    void replaceOne() throws IOException {
        int place = random.nextInt(channels.length);
        channels[place].close();
        open(place);
    }

    @Override
    public void close() throws IOException {
        for (SocketChannel channel : channels) {
            channel.close();
        }
    }

    private void open(int place) throws IOException {
        SocketChannel channel = SocketChannel.open()
                .setOption(StandardSocketOptions.SO_RCVBUF, 4096)
                .setOption(StandardSocketOptions.SO_LINGER, 0);
        channels[place] = channel;
        channel.connect(broker);
        opened++;
        ByteBuffer bytes = ByteBuffer.allocate(2 << 20).putInt(Wire.MAGIC);
        int kind = random.nextInt(100);
        bytes.put(new Hello(600_000, UUID.randomUUID(), kind == 0 ? "" : kind == 1 ? "k" : null, null, false, false)
                .write()
                .toArray());
        FrameWriter subscribe =
                new FrameWriter().begin(Wire.SUBSCRIBE).varint(1).text("load");
        if (kind < 4) {
            bytes.put(subscribe.text("k < 100").end().toArray());
        } else if (kind < 5) {
            new Storage.Queue(true, "stalled", 1000).write(subscribe.text("k = 1"));
            bytes.put(subscribe.end().toArray());
        } else if (kind < 15) {
            bytes.putInt(4 << 20).put(Wire.PUBLISH).put(noise(random.nextInt(1 << 20)));
        } else if (kind < 25) {
            byte[] frame = noise(1 + random.nextInt(2000));
            frame[0] = (byte) random.nextInt(20);
            bytes.putInt(frame.length).put(frame).put(noise(100));
        } else if (kind < 25 + OTHER_PROTOCOLS.size()) {
            bytes.clear()
                    .put(OTHER_PROTOCOLS.get(kind - 25).getBytes(ISO_8859_1))
                    .put(
                            kind % 2 == 0
                                    ? new byte[0]
                                    : "x".repeat(random.nextInt(1 << 20)).getBytes(ISO_8859_1));
        } else if (kind < 35) {
            bytes.clear()
                    .put(
                            kind == 31
                                    ? AmqpBytes.unfinishedMessage(random.nextInt(16))
                                    : kind == 32
                                            ? AmqpBytes.subscriber("/queue/load", "k = " + random.nextInt(1000), 100)
                                            : AmqpBytes.subscriber("load", "k < 10", kind == 33 ? 0 : 1_000_000));
        } else {
            bytes.put(subscribe
                    .text("k = " + (kind < 50 ? random.nextInt(1000) : -place - 1))
                    .end()
                    .toArray());
        }
        try {
            channel.write(bytes.flip());
        } catch (IOException endedByTheBroker) {
            channel.close();
        }
    }

    private byte[] noise(int length) {
        byte[] noise = new byte[length];
        random.nextBytes(noise);
        return noise;
    }
}
