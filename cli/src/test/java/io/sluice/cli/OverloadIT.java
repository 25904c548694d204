package io.sluice.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.client.ConnectionListener;
import io.sluice.client.Message;
import io.sluice.client.SluiceClient;
import io.sluice.client.SluiceException;
import io.sluice.client.SubscribeOptions;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/**
 * A broker with a small heap, flooded and pestered. The full run is {@code -Dsluice.overload.seconds=600
 * -Dsluice.overload.connections=5000}, and prints the broker's resident memory as it goes.
 */
@Tag("slow")
class OverloadIT {
    private static final int SECONDS = Integer.getInteger("sluice.overload.seconds", 12);
    private static final int CONNECTIONS = Integer.getInteger("sluice.overload.connections", 500);
    private static final int PUBLISHERS = 4;
    private static final int KEYS = 1000;

    private final AtomicBoolean isRunning = new AtomicBoolean(true);
    private final Queue<String> faults = new ConcurrentLinkedQueue<>();

    @TempDir
    Path folder;

    /** Expects, of each publisher, every event whose number is a multiple of the step. */
    private final class Healthy implements Consumer<Message> {
        final AtomicLong received = new AtomicLong();
        final int step;
        private final long[] next = new long[PUBLISHERS];

        Healthy(int step) {
            this.step = step;
        }

        @Override
        public void accept(Message message) {
            String[] numbers = message.text().split("[:,]", 5);
            int publisher = Integer.parseInt(numbers[1]);
            if (Long.parseLong(numbers[3]) != next[publisher] && faults.size() < 5) {
                faults.add("expected " + next[publisher] + " and got " + message.text());
            }
            next[publisher] += step;
            received.incrementAndGet();
        }
    }

    @Test
    @Timeout(value = 1, unit = TimeUnit.HOURS)
    void survivesAndHealthySubscribersMissNothing() throws Exception {
        ExecutorService threads = Executors.newFixedThreadPool(PUBLISHERS);
        try (Sluice serve = Sluice.start(
                        folder,
                        "JAVA_OPTS='-Xmx256m -Dio.netty.leakDetection.level=advanced' exec sluice serve --port 0 --retain load=64mb");
                SluiceClient live = connect(serve.address());
                SluiceClient durable = connect(serve.address());
                Nuisances nuisances = new Nuisances(
                        new InetSocketAddress(InetAddress.getLoopbackAddress(), serve.port()), CONNECTIONS)) {
            List<Healthy> readers = List.of(new Healthy(1), new Healthy(KEYS));
            live.subscribe("load", "", readers.get(0));
            durable.subscribe("load", "k = 0", SubscribeOptions.durable("healthy"), readers.get(1));
            String address = serve.address();
            List<CompletableFuture<Long>> published = IntStream.range(0, PUBLISHERS)
                    .mapToObj(publisher -> CompletableFuture.supplyAsync(() -> publish(address, publisher), threads))
                    .toList();
            for (long start = System.nanoTime(), seconds = 0, reported = 0;
                    seconds < SECONDS;
                    seconds = TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - start)) {
                nuisances.replaceOne();
                Thread.sleep(20);
                if (seconds >= reported + Math.max(1, SECONDS / 20)) {
                    reported = seconds;
                    System.out.printf(
                            "%d s: %s, %,d events, %,d connections opened%n",
                            seconds, resident(serve), readers.get(0).received.get(), nuisances.opened());
                }
            }
            isRunning.set(false);
            nuisances.close();
            long sent = published.stream().mapToLong(CompletableFuture::join).sum();
            for (Healthy reader : readers) {
                while (reader.received.get() < sent / reader.step && faults.isEmpty()) {
                    Thread.sleep(20);
                }
                assertThat(faults).isEmpty();
                assertThat(reader.received).hasValue(sent / reader.step);
            }
            Sluice.Result stopped = serve.terminate();
            assertThat(stopped.err().lines().filter(line -> line.matches(".*(LEAK|OutOf|failed|Exception).*")))
                    .isEmpty();
            assertThat(stopped.status()).isZero();
        } finally {
            threads.shutdownNow();
        }
    }

    /** Each small event shares its frame with a large one, and those frames together are nearly twice the heap. */
    @Test
    void stalledSubscribersDoNotKeepOtherEventsAlive() throws Exception {
        List<Socket> stalled = new ArrayList<>();
        try (Sluice serve = Sluice.start(folder, "JAVA_OPTS=-Xmx64m exec sluice serve --port 0");
                SluiceClient publisher = connect(serve.address())) {
            for (int i = 0; i < 100; i++) {
                stalled.add(subscribeWithAWindowOfOne(serve.port(), "own/" + i));
            }
            Message large = Message.of("unread", "x".repeat(60_000));
            for (int i = 0; i < 20 * stalled.size() && faults.isEmpty(); i++) {
                publisher.send(Message.of("own/" + i % stalled.size(), "{}"));
                publisher.send(large);
            }
            assertThat(faults).isEmpty();
            publisher.flush();
            assertThat(faults).isEmpty();
            for (Socket socket : stalled) {
                for (int packetId = 1; packetId <= 20; packetId++) {
                    assertThat(readPacket(socket)).startsWith("\62").endsWith("{}");
                    socket.getOutputStream().write(new byte[] {0x40, 2, 0, (byte) packetId});
                }
            }
        } finally {
            for (Socket socket : stalled) {
                socket.close();
            }
        }
    }

    /** MQTT 5 at QoS 1, with a Receive Maximum of 1. */
    private static Socket subscribeWithAWindowOfOne(int port, String topic) throws IOException {
        Socket socket = new Socket(InetAddress.getLoopbackAddress(), port);
        String connect = "\20\20\0\4MQTT\5\2\0\0\3\41\0\1\0\0";
        String subscribe = "\202" + (char) (6 + topic.length()) + "\0\1\0\0" + (char) topic.length() + topic + "\1";
        socket.getOutputStream().write((connect + subscribe).getBytes(ISO_8859_1));
        assertThat(readPacket(socket)).startsWith("\40");
        assertThat(readPacket(socket)).startsWith("\220").endsWith("\1");
        return socket;
    }

    /** The first byte and the content of an MQTT packet of under 128 bytes. */
    private static String readPacket(Socket socket) throws IOException {
        InputStream in = socket.getInputStream();
        return (char) in.read() + new String(in.readNBytes(in.read()), ISO_8859_1);
    }

    private SluiceClient connect(String address) {
        return SluiceClient.builder(address)
                .listener(new ConnectionListener() {
                    @Override
                    public void onDisconnected(SluiceException cause) {
                        faults.add("a healthy client was disconnected: " + cause.getMessage());
                    }
                })
                .connect();
    }

    private long publish(String address, int publisher) {
        String rest = ",\"pad\":\"" + "x".repeat(200) + "\"}";
        try (SluiceClient client = SluiceClient.connect(address)) {
            long sent = 0;
            for (; isRunning.get() || sent % KEYS != 0; sent++) {
                client.send(Message.of(
                        "load", "{\"from\":" + publisher + ",\"n\":" + sent + ",\"k\":" + sent % KEYS + rest));
            }
            client.flush();
            return sent;
        }
    }

    private static String resident(Sluice serve) throws IOException {
        Path status = Path.of("/proc/" + serve.pid() + "/status");
        return !Files.exists(status)
                ? "memory unknown"
                : Files.readAllLines(status).stream()
                        .filter(line -> line.matches("Vm(RSS|HWM).*"))
                        .collect(Collectors.joining(", "))
                        .replaceAll("\\s+", " ");
    }
}
