package io.sluice.bench.internal;

import io.sluice.client.Message;
import io.sluice.client.QueueDefinition;
import io.sluice.client.RuleInfo;
import io.sluice.client.SluiceAdmin;
import io.sluice.client.SluiceClient;
import io.sluice.client.SubscribeOptions;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.DoubleSupplier;
import java.util.function.LongConsumer;
import java.util.function.LongFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Live rules: the rate of one, the cost of many that seldom match, and the heap of one with many keys. */
final class RuleSuite {
    private static final String TOPIC = "bench";
    private static final String FROM = "FROM '" + TOPIC + "'";
    private static final int SUBSCRIPTIONS_PER_RULE = 100;
    private static final int KEYS_PER_SUBSCRIPTION = 5;
    private static final String SMALL_HEAP = "256m";

    private final Setup setup;
    private final Report report;
    private final SluiceBroker build;
    private final Path folder;
    private final Data data;

    private RuleSuite(Setup setup, Report report, Path folder) {
        this.setup = setup;
        this.report = report;
        this.build = setup.builds("rules").get(0);
        this.folder = folder;
        this.data = setup.data("alerts", setup.fraction(SUBSCRIPTIONS_PER_RULE));
    }

    static void run(Setup setup, Report report) throws IOException {
        try (ScratchFolder folder = ScratchFolder.create()) {
            RuleSuite suite = new RuleSuite(setup, report, folder.path());
            suite.oneRule();
            suite.manyRules();
            suite.manyKeys();
        }
    }

    private void oneRule() throws IOException {
        Table table = new Table(
                "rule-rate", "One publisher, until all its events are taken", "taken by", "events/s", "this / queue");
        try (SluiceBroker.Connections withRule = start(build, "rule");
                SluiceBroker.Connections withQueue = start(build, "queue")) {
            withRule.admin().createRule(TOPIC, QuerySuite.statement(FROM, false));
            withQueue.admin().createQueue(TOPIC, QueueDefinition.empty().topic(TOPIC));
            LongFunction<String> events = event -> QuerySuite.timed(data.events, event, false);
            Feeder rule = new Feeder(withRule, events, sent -> awaitInput(withRule.admin(), sent));
            Rounds rounds = inTurns(rule, new Feeder(withQueue, events, sent -> {}));
            report.add(table, "a rule that counts by symbol and minute", rounds.median(0), rounds.ratio(0, 1));
            report.add(table, "a queue that only stores them", rounds.median(1), 1.0);
        }
        report.finish(table);
    }

    private void manyRules() throws IOException {
        Table table = new Table(
                "rule-many",
                "One publisher, and " + Table.format(data.filters.size()) + " alerts filters",
                "matches/event",
                "as",
                "acknowledged/s",
                "rules / this");
        try (SluiceBroker.Connections rules = start(build, "rules");
                SluiceBroker.Connections live = start(build, "live");
                SluiceBroker.Connections durable = start(build, "durable")) {
            SluiceAdmin admin = rules.admin();
            SluiceClient subscriber = live.connect();
            SluiceClient consumer = durable.connect();

            IntStream.range(0, data.filters.size()).parallel().forEach(i -> {
                String filter = data.filters.get(i);
                admin.createRule(
                        "r" + i, "SELECT COUNT(*) AS n " + FROM + " WHERE " + filter + " WINDOW TUMBLING 1 MINUTE");
                subscriber.subscribe(TOPIC, filter, message -> {});
                consumer.subscribe(TOPIC, filter, SubscribeOptions.durable("d" + i), message -> {});
            });
            List<String> kinds =
                    List.of("rules that count by the minute", "live subscriptions", "durable subscriptions");
            long matches = 0;
            for (List<String> bodies : List.of(data.events, mostlyUnknown(data.events))) {
                LongFunction<String> events = event -> bodies.get((int) (event % bodies.size()));
                Feeder toRules = new Feeder(rules, events, sent -> {});
                Rounds rounds =
                        inTurns(toRules, new Feeder(live, events, sent -> {}), new Feeder(durable, events, sent -> {}));
                long perPass = matchesOf(bodies);
                matches += toRules.sent / bodies.size() * perPass
                        + matchesOf(bodies.subList(0, (int) (toRules.sent % bodies.size())));
                checkInputs(admin, matches);
                for (int i = 0; i < kinds.size(); i++) {
                    report.add(
                            table,
                            (double) perPass / bodies.size(),
                            kinds.get(i),
                            rounds.median(i),
                            rounds.ratio(0, i));
                }
            }
        }
        report.finish(table);
    }

    /** All but one in a hundred get a symbol that no filter has. */
    private static List<String> mostlyUnknown(List<String> events) {
        return IntStream.range(0, events.size())
                .mapToObj(i -> i % 100 == 0 ? events.get(i) : events.get(i).replace("\"S", "\"T"))
                .toList();
    }

    private long matchesOf(List<String> events) {
        if (events.isEmpty()) {
            return 0;
        }
        try (Loaded loaded = new Loaded(new Data(data.name, data.filters, events), setup.engine(), 1)) {
            return loaded.matchesOfAllEvents();
        }
    }

    /** The rules must have taken each match once. */
    private static void checkInputs(SluiceAdmin admin, long expected) {
        while (admin.rules().anyMatch(rule -> rule.lag() > 0)) {
            pause();
        }
        pause();
        expect("events", admin.rules().mapToLong(RuleInfo::input).sum(), expected);
    }

    private void manyKeys() throws IOException {
        Table table = new Table(
                "rule-keys",
                "One rule that holds many keys, in a heap of " + SMALL_HEAP,
                "keys",
                "new keys/s",
                "live heap MB",
                "s to restart and take an event");
        SluiceBroker small = build.withHeap(SMALL_HEAP);
        long most = (long) KEYS_PER_SUBSCRIPTION * setup.subscriptions();
        for (long keys : new long[] {most / 10, most}) {
            double rate;
            long heap;
            try (SluiceBroker.Connections broker = start(small, "keys-" + keys)) {
                broker.admin()
                        .createRule(TOPIC, "SELECT id, COUNT(*) AS n " + FROM + " GROUP BY id WINDOW SESSION 30 DAYS");
                long start = System.nanoTime();
                SluiceClient client = broker.connect();
                LongStream.range(0, keys).forEach(key -> client.send(ofKey(key)));
                client.flush();
                awaitInput(broker.admin(), keys);
                rate = (double) keys / Rounds.secondsSince(start);
                heap = LiveHeap.bytesOf(broker.process().handle());
            }
            long start = System.nanoTime();
            try (SluiceBroker.Connections broker = start(small, "keys-" + keys)) {
                broker.connect().publish(ofKey(0));
                expect("keys", awaitInput(broker.admin(), keys + 1).keys(), keys);
                report.add(table, keys, rate, (double) heap / 1e6, Rounds.secondsSince(start));
            }
        }
        report.finish(table);
    }

    /** Ids come in no order, as real ones do. */
    private static Message ofKey(long key) {
        return Message.of(TOPIC, "{\"id\":\"user-" + Long.toHexString(Long.reverse(key) >>> Integer.SIZE) + "\"}");
    }

    private Rounds inTurns(Feeder... feeders) {
        Stream.of(feeders).forEach(feeder -> feeder.rate(setup.round().multipliedBy(4)));
        return new Rounds(
                setup.rounds(),
                Stream.of(feeders)
                        .<DoubleSupplier>map(feeder -> () -> feeder.rate(setup.round()))
                        .toArray(DoubleSupplier[]::new));
    }

    private SluiceBroker.Connections start(SluiceBroker broker, String dataFolder) throws IOException {
        return broker.start(List.of("--data", folder.resolve(dataFolder).toString(), "--max-backlog", "1t"));
    }

    private static RuleInfo awaitInput(SluiceAdmin admin, long events) {
        RuleInfo rule = admin.rule(TOPIC);
        for (; rule.input() < events; rule = admin.rule(TOPIC)) {
            pause();
        }
        expect("events in time", rule.input() - rule.late() - rule.failed(), events);
        return rule;
    }

    private static void pause() {
        Rounds.waitUntil(System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(20));
    }

    private static void expect(String what, long actual, long expected) {
        if (actual != expected) {
            throw new IllegalStateException("the rules have " + actual + " " + what + ", and should have " + expected);
        }
    }

    /** Publishes for a while, and then waits for whatever takes the events. */
    private static final class Feeder {
        private final SluiceClient client;
        private final LongFunction<String> events;
        private final LongConsumer awaitTaken;
        long sent;

        Feeder(SluiceBroker.Connections broker, LongFunction<String> events, LongConsumer awaitTaken) {
            this.client = broker.connect();
            this.events = events;
            this.awaitTaken = awaitTaken;
        }

        double rate(Duration duration) {
            long start = System.nanoTime();
            long before = sent;
            do {
                client.send(Message.of(TOPIC, events.apply(sent++)));
            } while (System.nanoTime() - start < duration.toNanos());
            client.flush();
            awaitTaken.accept(sent);
            return (double) (sent - before) / Rounds.secondsSince(start);
        }
    }
}
