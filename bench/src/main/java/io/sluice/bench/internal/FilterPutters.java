package io.sluice.bench.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import io.sluice.client.internal.Address;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;

/**
 * Concurrent clients that add filters to a set, each waiting for its answer. They speak HTTP by hand, because a library's
 * client would take much of the processor time that they share with the broker.
 */
final class FilterPutters implements AutoCloseable {
    private static final int TIMEOUT_MILLIS = 60_000;

    private final Address address;
    private final String set;
    private final List<String> filters;
    private final AtomicLong added = new AtomicLong();
    private final ExecutorService threads = Executors.newCachedThreadPool();

    FilterPutters(String address, String set, List<String> filters) {
        this.address = Address.parse(address);
        this.set = set;
        this.filters = filters;
    }

    /** Puts a second. */
    double rate(int clients, Duration duration) {
        long before = added.get();
        long start = System.nanoTime();
        IntStream.range(0, clients)
                .mapToObj(client -> CompletableFuture.runAsync(() -> putUntil(start + duration.toNanos()), threads))
                .toList()
                .forEach(CompletableFuture::join);
        return (added.get() - before) / Rounds.secondsSince(start);
    }

    /** Each has an id of its own, and was acknowledged. */
    long added() {
        return added.get();
    }

    @Override
    public void close() {
        threads.shutdownNow();
    }

    private void putUntil(long endNanos) {
        try (Socket socket = new Socket(address.host(), address.port())) {
            socket.setTcpNoDelay(true);
            socket.setSoTimeout(TIMEOUT_MILLIS);
            BufferedReader answers = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
            do {
                socket.getOutputStream().write(request(added.getAndIncrement()));
                awaitSuccess(answers);
            } while (System.nanoTime() - endNanos < 0);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private byte[] request(long number) {
        String filter = filters.get((int) (number % filters.size()));
        String body =
                "{\"where\":\"" + new String(JsonStringEncoder.getInstance().quoteAsString(filter)) + "\"}";
        return ("PUT /sets/" + set + "/filters/put-" + number + " HTTP/1.1\r\nHost: localhost\r\n"
                        + "Content-Type: application/json\r\nContent-Length: " + body.getBytes(UTF_8).length
                        + "\r\n\r\n" + body)
                .getBytes(UTF_8);
    }

    /** The broker's JSON is one line, with its line end. */
    private static void awaitSuccess(BufferedReader answers) throws IOException {
        String line = answers.readLine();
        while (line != null && !line.startsWith("{")) {
            line = answers.readLine();
        }
        if (line == null || !line.contains("\"created\":true")) {
            throw new IOException("a put failed: " + (line == null ? "the broker closed the connection" : line));
        }
    }
}
