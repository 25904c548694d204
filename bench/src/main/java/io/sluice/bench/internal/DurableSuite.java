package io.sluice.bench.internal;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.ServiceLoader;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.function.DoubleSupplier;

/** Acknowledged publishes to disk beside any other brokers, and the time to restart with many durable subscriptions. */
final class DurableSuite {
    private static final int IN_FLIGHT = 1000;
    private static final int EVENT_BYTES = 256;
    private static final int RESTARTS = 3;

    /** On few cores, the compilers of three JVMs take half of the time at first. */
    private static final int CLUSTER_WARM_UP_ROUNDS = 40;

    private DurableSuite() {}

    static void run(Setup setup, Report report) throws Exception {
        List<SluiceBroker> builds = setup.builds("durable");
        try (ScratchFolder folder = ScratchFolder.create()) {
            publishes(setup, report, builds, folder.path(), false);
        }
        try (ScratchFolder folder = ScratchFolder.create()) {
            restart(setup, report, builds, folder.path());
        }
    }

    static void runReplicated(Setup setup, Report report) throws Exception {
        try (ScratchFolder folder = ScratchFolder.create()) {
            publishes(setup, report, setup.builds("cluster"), folder.path(), true);
        }
    }

    private static void publishes(
            Setup setup, Report report, List<SluiceBroker> builds, Path folder, boolean isReplicated) throws Exception {
        List<StoringBroker> brokers = new ArrayList<>();
        builds.forEach(build -> brokers.add(build.storing()));
        ServiceLoader.load(StoringBroker.class).forEach(brokers::add);
        List<StoringBroker.Running> running = new ArrayList<>();
        try {
            for (StoringBroker broker : brokers) {
                running.add(broker.start(folder.resolve("broker-" + running.size()), isReplicated));
                rate(
                        running.get(running.size() - 1),
                        setup.round().multipliedBy(isReplicated ? CLUSTER_WARM_UP_ROUNDS : 4));
            }
            Rounds rounds = new Rounds(
                    setup.rounds(),
                    running.stream()
                            .<DoubleSupplier>map(broker -> () -> rate(broker, setup.round()))
                            .toArray(DoubleSupplier[]::new));
            Table table = new Table(
                    isReplicated ? "cluster" : "durable",
                    "One publisher with 1,000 events of 256 bytes in flight, all stored"
                            + (isReplicated ? " on three nodes" : ""),
                    "broker",
                    "acknowledged/s",
                    "Sluice / this");
            for (int i = 0; i < brokers.size(); i++) {
                report.add(table, brokers.get(i).name(), rounds.median(i), rounds.ratio(0, i));
            }
            report.finish(table);
        } finally {
            for (StoringBroker.Running broker : running) {
                broker.close();
            }
        }
    }

    /** The bodies are random, so that no broker gains by compressing them. */
    private static double rate(StoringBroker.Running broker, Duration duration) {
        SplittableRandom random = new SplittableRandom();
        ArrayDeque<CompletableFuture<?>> inFlight = new ArrayDeque<>();
        long start = System.nanoTime();
        long sent = 0;
        for (; System.nanoTime() - start < duration.toNanos(); sent++) {
            if (inFlight.size() == IN_FLIGHT) {
                inFlight.remove().join();
            }
            byte[] body = new byte[EVENT_BYTES];
            random.nextBytes(body);
            inFlight.add(broker.publish(body));
        }
        inFlight.forEach(CompletableFuture::join);
        return sent / Rounds.secondsSince(start);
    }

    private static void restart(Setup setup, Report report, List<SluiceBroker> builds, Path folder) throws IOException {
        Data data = setup.data("alerts", setup.subscriptions());
        for (SluiceBroker build : builds) {
            try (SluiceBroker.Connections broker = startOnItsFolder(build, folder)) {
                broker.subscribeDurably(data);
            }
        }
        Path filters = Files.write(folder.resolve("filters"), data.filters);
        Table table = new Table(
                "restart",
                String.format(
                        Locale.ROOT,
                        "Starting after a kill, with %,d durable alerts subscriptions",
                        data.filters.size()),
                "run",
                "serve: s to listening",
                "match: s to load",
                "serve / match");
        List<List<Double>> seconds =
                builds.stream().<List<Double>>map(build -> new ArrayList<>()).toList();
        for (int run = 1; run <= RESTARTS; run++) {
            for (int i = 0; i < builds.size(); i++) {
                long start = System.nanoTime();
                try (SluiceBroker.Connections broker = startOnItsFolder(builds.get(i), folder)) {
                    seconds.get(i).add(Rounds.secondsSince(start));
                }
            }
            double serve = seconds.get(0).get(run - 1);
            double load = builds.get(0).secondsToLoad(filters, data.events.get(0));
            report.add(table, run, serve, load, serve / load);
        }
        report.finish(table);
        if (builds.size() > 1) {
            compareRestarts(report, builds, Rounds.of(seconds, Double::doubleValue));
        }
    }

    private static SluiceBroker.Connections startOnItsFolder(SluiceBroker build, Path parent) throws IOException {
        return build.start(List.of("--data", parent.resolve(build.name()).toString()));
    }

    private static void compareRestarts(Report report, List<SluiceBroker> builds, Rounds seconds) {
        Table table = new Table(
                "restart-baseline",
                "The same starts, beside the baseline's",
                "broker",
                "s to listening",
                "Sluice / this");
        for (int i = 0; i < builds.size(); i++) {
            report.add(table, builds.get(i).name(), seconds.median(i), seconds.ratio(0, i));
        }
        report.finish(table);
    }
}
