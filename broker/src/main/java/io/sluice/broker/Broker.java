package io.sluice.broker;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.Server;
import io.sluice.broker.internal.hub.Hub;
import io.sluice.broker.internal.hub.Limits;
import io.sluice.client.internal.Wire;
import io.sluice.core.internal.match.EngineProvider;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A broker inside your own program. It needs an engine on the class path, such as {@code sluice-matcher-cpu}.
 *
 * <pre>{@code
 * try (Broker broker = Broker.builder().port(0).start();
 *         SluiceClient client = SluiceClient.connect(broker.address())) {
 *     client.publish("events", "{}");
 * }
 * }</pre>
 */
public final class Broker implements AutoCloseable {
    private final Server server;

    private Broker(Server server) {
        this.server = server;
    }

    public static Builder builder() {
        return new Builder();
    }

    /** {@code HOST:PORT} of the first port, as a client takes it. */
    public String address() {
        return addresses().get(0);
    }

    /** {@code HOST:PORT} of every port. */
    public List<String> addresses() {
        return server.addresses();
    }

    /** Completes when the broker has stopped: normally after {@link #close}, or with the failure that stopped it. */
    public CompletableFuture<Void> stopped() {
        return server.stopped();
    }

    /** Stops taking events, gives subscribers up to five seconds to read those already taken, and ends every connection. */
    @Override
    public void close() {
        server.close();
    }

    /** The settings of a broker. Each setter throws {@link IllegalArgumentException} for a value out of range. */
    public static final class Builder {
        private static final long MIN_BYTES = 1 << 10;

        private String bind = "127.0.0.1";
        private List<Integer> ports = List.of(Wire.DEFAULT_PORT);
        private @Nullable String engine;
        private final Map<String, List<String>> engineOptions = new LinkedHashMap<>();
        private @Nullable Integer threads;
        private int maxFrameBytes = 8 << 20;
        private long subscriberBufferBytes = 8 << 20;
        private long totalBufferBytes = Runtime.getRuntime().maxMemory() / 4;
        private Duration drainTimeout = Duration.ofSeconds(2);
        private Duration maxHoldPerMinute = Duration.ofSeconds(20);

        private Builder() {}

        /** The address to listen on. The default is 127.0.0.1. */
        public Builder bind(String host) {
            this.bind = requireNonNull(host);
            return this;
        }

        /** The ports to listen on, where 0 takes a free one. The default is 7373. */
        public Builder port(int... ports) {
            inRange("the number of ports", ports.length, 1, 64);
            this.ports = Arrays.stream(ports)
                    .mapToObj(port -> (int) inRange("a port", port, 0, 65_535))
                    .toList();
            return this;
        }

        /** The name of the engine. The default is {@code clustering}. */
        public Builder engine(String name) {
            this.engine = requireNonNull(name);
            return this;
        }

        /**
         * A setting of the engine, under the name of its command-line option, as in {@code engineOption("ranks", "4")}.
         * {@link #start} checks it.
         */
        public Builder engineOption(String name, String value) {
            engineOptions
                    .computeIfAbsent(requireNonNull(name), key -> new ArrayList<>())
                    .add(requireNonNull(value));
            return this;
        }

        /** How many threads match; with ranks, in each of them. The default is one for each core. */
        public Builder threads(int threads) {
            this.threads = (int) inRange("the number of threads", threads, 1, 1024);
            return this;
        }

        /** The largest frame that a client may send, which bounds an event. The default is 8 MiB. */
        public Builder maxFrameBytes(int bytes) {
            this.maxFrameBytes = (int) inRange("the frame limit in bytes", bytes, MIN_BYTES, 256 << 20);
            return this;
        }

        /** How much may wait for one connection before the publishers that feed it are held. The default is 8 MiB. */
        public Builder subscriberBufferBytes(long bytes) {
            this.subscriberBufferBytes = inRange("a subscriber's buffer in bytes", bytes, MIN_BYTES, 1L << 40);
            return this;
        }

        /** How much may wait for all connections before every publisher is held. The default is a quarter of the heap. */
        public Builder totalBufferBytes(long bytes) {
            this.totalBufferBytes = inRange("the total of the buffers in bytes", bytes, MIN_BYTES, 1L << 40);
            return this;
        }

        /** How long a subscriber may take to drain its full buffer by half before it is disconnected. The default is 2 seconds. */
        public Builder drainTimeout(Duration timeout) {
            inRange(
                    "the drain timeout in milliseconds",
                    timeout.toMillis(),
                    1,
                    Duration.ofDays(1).toMillis());
            this.drainTimeout = timeout;
            return this;
        }

        /** How much of any minute a subscriber may hold publishers before it is disconnected; 60 seconds is no limit. The default is 20. */
        public Builder maxHoldPerMinute(Duration hold) {
            inRange(
                    "the hold in milliseconds",
                    hold.toMillis(),
                    1,
                    Duration.ofMinutes(1).toMillis());
            this.maxHoldPerMinute = hold;
            return this;
        }

        /**
         * Starts the broker, and returns once it is listening.
         *
         * @throws IOException if it cannot listen, or cannot start its engine
         * @throws IllegalArgumentException if there is no such engine, or it does not take its options
         */
        public Broker start() throws IOException {
            Limits limits =
                    new Limits(maxFrameBytes, subscriberBufferBytes, totalBufferBytes, drainTimeout, maxHoldPerMinute);
            EngineProvider provider = EngineProvider.find(engine).with(engineOptions);
            try {
                return new Broker(Server.start(
                        bind, ports, new Hub(provider, threads == null ? provider.defaultThreads() : threads, limits)));
            } catch (UncheckedIOException e) {
                throw e.getCause();
            }
        }

        private static long inRange(String what, long value, long min, long max) {
            if (value < min || value > max) {
                throw new IllegalArgumentException(what + " is from " + min + " to " + max + ", not " + value);
            }
            return value;
        }
    }
}
