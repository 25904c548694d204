package io.sluice.bench.internal;

import static java.util.Objects.requireNonNull;

import io.sluice.client.Message;
import io.sluice.client.SluiceAdmin;
import io.sluice.client.SluiceClient;
import io.sluice.client.SubscribeOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Sluice in a process of its own. */
public final class SluiceBroker implements MeasuredBroker {
    private static final String READY = "listening on ";

    private final String name;
    private final @Nullable String address;
    private final Function<String, List<String>> commands;

    private SluiceBroker(String name, @Nullable String address, Function<String, List<String>> commands) {
        this.name = name;
        this.address = address;
        this.commands = commands;
    }

    public static SluiceBroker runningAt(String address) {
        return new SluiceBroker("Sluice", address, command -> List.of());
    }

    /** {@code commands} gives the words that run one of Sluice's commands with the chosen engine. The first is java. */
    public static SluiceBroker startedBy(String name, Function<String, List<String>> commands) {
        return new SluiceBroker(name, null, commands);
    }

    /** The same build, with a heap of a size like {@code 128m}. */
    SluiceBroker withHeap(String size) {
        return new SluiceBroker(name, address, command -> {
            List<String> words = new ArrayList<>(commands.apply(command));
            words.removeIf(word -> word.startsWith("-Xm"));
            words.add(1, "-Xmx" + size);
            return words;
        });
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public Connections start() throws IOException {
        if (address != null) {
            return new Connections(address, null);
        }
        return start(List.of());
    }

    boolean isOurs() {
        return address == null;
    }

    Connections start(List<String> options) throws IOException {
        ChildProcess child = run(
                "serve",
                Stream.concat(Stream.of("--port", "0"), options.stream()).toList());
        String listening = child.awaitLine(READY);
        child.drainOutput();
        return new Connections(listening, child);
    }

    ChildProcess run(String command, List<String> options) throws IOException {
        return new ChildProcess(Stream.concat(commands.apply(command).stream(), options.stream())
                .toList());
    }

    /** As {@link #run}, for a command that takes no engine. */
    ChildProcess runWithoutEngine(String command, List<String> options) throws IOException {
        List<String> words = commands.apply(command);
        return new ChildProcess(Stream.concat(words.subList(0, words.indexOf(command) + 1).stream(), options.stream())
                .toList());
    }

    /** What {@code match} says that it takes to load a filters file. It is given one event, in a file beside that one. */
    double secondsToLoad(Path filters, String event) throws IOException {
        Path events = Files.write(filters.resolveSibling("event.jsonl"), List.of(event));
        try (ChildProcess match =
                run("match", List.of("--stats", "--filters", filters.toString(), events.toString()))) {
            return Double.parseDouble(match.awaitLine("\"load_seconds\":").replaceFirst(",.*", ""));
        }
    }

    /** With one durable subscription, which is away. */
    StoringBroker storing() {
        return new StoringBroker() {
            @Override
            public String name() {
                return name + ", which syncs before it acknowledges";
            }

            @Override
            public StoringBroker.Running start(Path dataFolder, boolean isReplicated)
                    throws IOException, InterruptedException {
                LocalCluster cluster = isReplicated ? new LocalCluster(SluiceBroker.this, dataFolder) : null;
                if (cluster != null) {
                    cluster.awaitReady();
                }
                Connections broker = cluster != null
                        ? new Connections(cluster.servers(), null)
                        : SluiceBroker.this.start(List.of("--data", dataFolder.toString(), "--max-backlog", "1t"));
                SluiceClient client = broker.connect();
                client.subscribe("bench", "", SubscribeOptions.durable("bench"), message -> {})
                        .unsubscribe();
                return new StoringBroker.Running() {
                    @Override
                    public CompletableFuture<?> publish(byte[] body) {
                        return client.publishAsync(Message.of("bench", body));
                    }

                    @Override
                    public void close() {
                        broker.close();
                        Optional.ofNullable(cluster).ifPresent(LocalCluster::close);
                    }
                };
            }
        };
    }

    /** The connections of one measurement. They use a topic of their own, so a broker's other users are not involved. */
    public static final class Connections implements Running {
        private final String topic =
                "bench-" + Integer.toHexString(ThreadLocalRandom.current().nextInt(1 << 12));
        private final String address;
        private final @Nullable ChildProcess child;
        private final List<SluiceClient> clients = new ArrayList<>();

        private Connections(String address, @Nullable ChildProcess child) {
            this.address = address;
            this.child = child;
        }

        @Override
        public Publisher publisher() {
            SluiceClient client = connect();
            return body -> client.send(Message.of(topic, body));
        }

        @Override
        public void subscribe(Runnable onEvent) {
            connect().subscribe(topic, "", message -> onEvent.run());
        }

        /** Subscribes to all the filters on one further connection, and checks what that receives. */
        void subscribe(Data data) {
            SluiceClient client = connect();
            AtomicInteger matches = new AtomicInteger();
            Consumer<Message> counter = message -> matches.lazySet(matches.get() + 1);
            data.filters.stream()
                    .map(filter -> client.subscribeAsync(topic, filter, counter))
                    .toList()
                    .forEach(CompletableFuture::join);
            data.check("the broker", event -> {
                matches.set(0);
                client.publish(topic, data.events.get(event));
                // Unsubscribing returns once the handlers have had every earlier event.
                client.subscribe(topic, "FALSE", counter).unsubscribe();
                return matches.get();
            });
        }

        String address() {
            return address;
        }

        /** Only for a broker that was started for the measurement. */
        ChildProcess process() {
            return requireNonNull(child);
        }

        /** Makes a durable subscription of each filter, and gives some of them a backlog. */
        void subscribeDurably(Data data) {
            SluiceClient client = connect();
            IntStream.range(0, data.filters.size())
                    .mapToObj(i -> client.subscribeAsync(
                            "#",
                            data.filters.get(i),
                            SubscribeOptions.durable("alert-" + i).manualAck(),
                            message -> {}))
                    .toList()
                    .forEach(CompletableFuture::join);
            data.events.forEach(event -> client.send(Message.of(topic, event)));
            client.flush();
        }

        @Override
        public void close() {
            clients.forEach(SluiceClient::close);
            if (child != null) {
                child.close();
            }
        }

        SluiceAdmin admin() {
            return SluiceClient.builder(address).admin();
        }

        SluiceClient connect() {
            clients.add(SluiceClient.connect(address));
            return clients.get(clients.size() - 1);
        }
    }
}
