package io.sluice.bench.internal;

import io.sluice.client.Message;
import io.sluice.client.QueueDefinition;
import io.sluice.client.SluiceAdmin;
import io.sluice.client.SluiceClient;
import io.sluice.client.SubscribeOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.function.DoubleSupplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One large filter set: loading it, restarting with it, its heap, feeding a queue through it, and changing it. */
final class SetSuite {
    private static final String SET = "alerts";
    private static final String QUEUE = "bench";
    private static final int USUAL_LOADS = 3;
    private static final int[] CLIENTS = {1, 16, 64};

    // The events that match the set get a topic of their own, by which a plain queue can take just those.
    private static final String MATCHING = "hit";
    private static final String OTHER = "etc";

    private final Setup setup;
    private final Report report;
    private final SluiceBroker build;
    private final Data data;
    private final Path folder;
    private final Path filters;

    private SetSuite(Setup setup, Report report, SluiceBroker build, Path folder) throws IOException {
        this.setup = setup;
        this.report = report;
        this.build = build;
        this.data = setup.data("alerts", setup.subscriptions());
        this.folder = folder;
        this.filters = Files.write(
                folder.resolve("filters.tsv"),
                IntStream.range(0, data.filters.size())
                        .mapToObj(i -> "s" + (i + 1) + "\t" + data.filters.get(i))
                        .toList());
    }

    static void run(Setup setup, Report report) throws Exception {
        SluiceBroker build = setup.builds("sets").get(0);
        try (ScratchFolder folder = ScratchFolder.create()) {
            SetSuite suite = new SetSuite(setup, report, build, folder.path());
            String loaded = suite.loads();
            suite.queues(loaded);
            suite.puts(loaded);
        }
    }

    /** Returns the name of a data folder that has the set. */
    private String loads() throws IOException {
        Table times = table(
                "set-load",
                "Loading a set of %,d alerts filters, and starting with it after a kill",
                "run",
                "match: s to load",
                "filters load: s",
                "load / match",
                "serve: s to listening",
                "serve / match");
        Table heaps = table("set-heap", "The live heap with those %,d filters", "process", "MB", "this / match");
        int runs = setup.chosenRounds().orElse(USUAL_LOADS);
        double matchHeap = heapOfMatch();
        report.add(heaps, "match", matchHeap / 1e6, 1.0);
        for (int run = 1; run <= runs; run++) {
            double match = build.secondsToLoad(filters, data.events.get(0));
            double load;
            try (SluiceBroker.Connections broker = start("run-" + run)) {
                load = load(broker);
                check(broker, heaps, run == runs ? "serve, after the load" : null, matchHeap);
            }
            long start = System.nanoTime();
            try (SluiceBroker.Connections broker = start("run-" + run)) {
                double restart = Rounds.secondsSince(start);
                check(broker, heaps, run == runs ? "serve, after a restart" : null, matchHeap);
                report.add(times, run, match, load, load / match, restart, restart / match);
            }
        }
        report.finish(times);
        report.finish(heaps);
        return "run-" + runs;
    }

    /** With the start of the command, which the time of {@code match} leaves out. */
    private double load(SluiceBroker.Connections broker) throws IOException {
        long start = System.nanoTime();
        try (ChildProcess load = build.run(
                "filters", List.of("load", SET, filters.toString(), "--json", "--server", broker.address()))) {
            load.awaitLine("\"loaded\":");
            return Rounds.secondsSince(start);
        }
    }

    private double heapOfMatch() throws IOException {
        try (ChildProcess match = build.run("match", List.of("--filters", filters.toString(), "--format", "jsonl"))) {
            // It complains of a bad record once it has loaded its filters, and then waits for more.
            match.type("?\n");
            match.awaitLine("(standard input):1:");
            return (double) LiveHeap.bytesOf(match.handle());
        }
    }

    private void check(SluiceBroker.Connections broker, Table heaps, @Nullable String label, double matchHeap)
            throws IOException {
        if (label != null) {
            double heap = (double) LiveHeap.bytesOf(broker.process().handle());
            report.add(heaps, label, heap / 1e6, heap / matchHeap);
        }
        SluiceAdmin admin = broker.admin();
        expect("filters in the set", admin.set(SET).filters(), data.filters.size());
        data.check(
                "the set",
                event -> admin.match(SET, OTHER, data.events.get(event)).ids().size());
    }

    private void queues(String loaded) throws IOException {
        try (SluiceBroker.Connections withSet = start(loaded);
                SluiceBroker.Connections plain = start("plain")) {
            int[] matches = matchesOfEvents(withSet.connect());
            List<Message> events = IntStream.range(0, matches.length)
                    .mapToObj(i -> Message.of(matches[i] > 0 ? MATCHING : OTHER, data.events.get(i)))
                    .toList();
            List<Feeder> feeders = List.of(
                    new Feeder(withSet, QueueDefinition.empty().set(SET), events),
                    new Feeder(plain, QueueDefinition.empty().topic(MATCHING), events));
            feeders.forEach(feeder -> feeder.rate(setup.round().multipliedBy(4)));
            Rounds rounds = new Rounds(
                    setup.rounds(),
                    () -> feeders.get(0).rate(setup.round()),
                    () -> feeders.get(1).rate(setup.round()));
            feeders.forEach(Feeder::checkAndDelete);
            Table table = table(
                    "set-queue",
                    "One publisher, and a queue that stores the events which match any of %,d filters",
                    "queue",
                    "share taken",
                    "ids for each taken",
                    "acknowledged/s",
                    "this / plain");
            double taken =
                    (double) IntStream.of(matches).filter(count -> count > 0).count();
            double share = taken / matches.length;
            report.add(
                    table,
                    "fed by the set",
                    share,
                    IntStream.of(matches).asLongStream().sum() / Math.max(1, taken),
                    rounds.median(0),
                    rounds.ratio(0, 1));
            report.add(table, "plain, on a broker without the set", share, 0.0, rounds.median(1), 1.0);
            report.finish(table);
        }
    }

    private int[] matchesOfEvents(SluiceClient client) {
        AtomicIntegerArray counts = new AtomicIntegerArray(data.events.size());
        var reader = client.subscribe(
                SubscribeOptions.live().set(SET),
                message -> counts.set(
                        Integer.parseInt(message.topic()), message.matches().size()));
        for (int event = 0; event < counts.length(); event++) {
            client.send(Message.of(Integer.toString(event), data.events.get(event)));
        }
        client.flush();
        // Unsubscribing returns once the handler has had every earlier event.
        reader.unsubscribe();
        data.check("a subscriber of the set", counts::get);
        return IntStream.range(0, counts.length()).map(counts::get).toArray();
    }

    private void puts(String loaded) throws IOException {
        Table table = table(
                "set-puts",
                "Clients that each add one filter at a time to the set of %,d, synced",
                "clients",
                "puts/s");
        long added;
        try (SluiceBroker.Connections broker = start(loaded);
                FilterPutters putters = new FilterPutters(broker.address(), SET, data.filters)) {
            putters.rate(CLIENTS[CLIENTS.length - 1], setup.round().multipliedBy(4));
            Rounds rounds = new Rounds(
                    setup.rounds(),
                    IntStream.of(CLIENTS)
                            .<DoubleSupplier>mapToObj(clients -> () -> putters.rate(clients, setup.round()))
                            .toArray(DoubleSupplier[]::new));
            for (int i = 0; i < CLIENTS.length; i++) {
                report.add(table, CLIENTS[i], rounds.median(i));
            }
            added = putters.added();
        }
        try (SluiceBroker.Connections broker = start(loaded)) {
            expect("filters after the puts and a kill", broker.admin().set(SET).filters(), data.filters.size() + added);
        }
        report.finish(table);
    }

    private SluiceBroker.Connections start(String dataFolder) throws IOException {
        return build.start(List.of("--data", folder.resolve(dataFolder).toString(), "--max-backlog", "1t"));
    }

    private Table table(String name, String title, String... columns) {
        return new Table(name, title.replace("%,d", Table.format(data.filters.size())), columns);
    }

    private static void expect(String what, long actual, long expected) {
        if (actual != expected) {
            throw new IllegalStateException("the broker has " + actual + " " + what + ", and should have " + expected);
        }
    }

    /** Publishes the events round and round to a broker with one queue, which has no consumer. */
    private static final class Feeder {
        private final SluiceClient client;
        private final SluiceAdmin admin;
        private final List<Message> events;
        private long sent;
        private long matching;

        Feeder(SluiceBroker.Connections broker, QueueDefinition queue, List<Message> events) {
            this.client = broker.connect();
            this.admin = broker.admin();
            this.events = events;
            admin.createQueue(QUEUE, queue);
        }

        double rate(Duration duration) {
            long start = System.nanoTime();
            long before = sent;
            do {
                Message event = events.get((int) (sent++ % events.size()));
                matching += event.topic().equals(MATCHING) ? 1 : 0;
                client.send(event);
            } while (System.nanoTime() - start < duration.toNanos());
            client.flush();
            return (sent - before) / Rounds.secondsSince(start);
        }

        void checkAndDelete() {
            expect("events in the queue", admin.queue(QUEUE).events(), matching);
            admin.deleteQueue(QUEUE);
        }
    }
}
