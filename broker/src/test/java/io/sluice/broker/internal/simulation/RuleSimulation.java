package io.sluice.broker.internal.simulation;

import static io.sluice.broker.internal.simulation.Violation.require;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.broker.internal.event.InboundMessage;
import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.queue.QueuePolicy;
import io.sluice.broker.internal.rule.RuleSettings;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.server.CoreSettings;
import io.sluice.broker.internal.session.SubscriptionSpec;
import io.sluice.broker.internal.session.View;
import io.sluice.broker.internal.store.StoreSettings;
import io.sluice.broker.internal.store.UnknownCommitException;
import io.sluice.client.internal.Storage;
import io.sluice.client.internal.Wire;
import io.sluice.core.internal.syntax.TopicPattern;
import io.sluice.rules.internal.state.Totals;
import io.sluice.rules.testing.Cells;
import io.sluice.rules.testing.RandomRule;
import io.sluice.rules.testing.Sample;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * The run of one seed with random live rules, through kills, power cuts, failed writes and a full output queue. At the end, the
 * stored rows must be those that the plain reference gives for the stored events.
 */
final class RuleSimulation {
    private static final Duration FOR_EVER = Duration.ofDays(1000);
    private static final String INPUT = "in";
    private static final String SLOW_QUEUE = "slow";
    private static final CoreSettings SETTINGS = new CoreSettings(
            new Limits(
                    1 << 20, 8 << 20, 256 << 20, FOR_EVER, FOR_EVER, 1000, 1000, 256 << 20, 1 << 20, 1 << 20,
                    256 << 20),
            new StoreSettings(Duration.ZERO, 1L << 40, 0),
            new QueuePolicy(
                    Stream.of(INPUT, "out/#", "dead-letter/#")
                            .map(pattern -> new QueuePolicy.History(TopicPattern.parse(pattern), FOR_EVER, 1 << 30))
                            .toList(),
                    List.of(),
                    1 << 30,
                    FOR_EVER,
                    1,
                    FOR_EVER),
            // The reference knows nothing of idle time.
            new RuleSettings(100, 1000, 1 << 30, FOR_EVER));

    /** The process dies in the middle of a commit. */
    private static final class Killed extends Error {
        private static final long serialVersionUID = 1L;
    }

    private record Subject(String name, RandomRule rule, boolean hasOwnTime) {
        String statement() {
            return rule.statement("FROM '" + INPUT + "'") + " INTO 'out/" + name + "'";
        }
    }

    private final Dice dice;
    private final EmbeddedBroker broker;
    private final List<Sample> samples;
    private final List<Subject> subjects = new ArrayList<>();
    /** The offsets of the rows that a subscriber has seen, which no crash may take back. */
    private final Map<Long, String> seen = new HashMap<>();

    private EmbeddedSession client;
    /** One in so many of the disk's operations goes wrong; none at zero. */
    private int faultOdds;

    private RuleSimulation(long seed, Dice dice, EmbeddedBroker broker) {
        this.dice = dice;
        this.broker = broker;
        var choices = new io.sluice.core.testing.Dice(seed);
        samples = Sample.series(choices, 150);
        for (int i = 0; i < 4; i++) {
            subjects.add(new Subject("r" + i, new RandomRule(choices, i % 2 == 0, true), i % 2 == 0));
        }
    }

    /** Returns the number of rows. Throws an {@link AssertionError} that names the seed. */
    static long run(long seed) {
        Dice dice = new Dice(seed);
        try (EmbeddedBroker broker = new EmbeddedBroker(SETTINGS, null, dice)) {
            return new RuleSimulation(seed, dice, broker).run();
        } catch (IOException | RuntimeException | AssertionError failure) {
            throw new AssertionError("seed " + seed + ": with rules, " + failure, failure);
        }
    }

    private long run() throws IOException {
        putOnFaultyDisk();
        connect();
        await(broker.core()
                .queueAdmin
                .create(
                        User.ANYONE,
                        SLOW_QUEUE,
                        CoreFixture.group("out/#", CoreFixture.holding(dice.oneOf(2000, 20_000, 1 << 20), false)),
                        null));
        create(subjects.subList(0, 2), null);
        for (Sample sample : samples) {
            if (sample.id() == samples.size() / 3) {
                rest();
                create(subjects.subList(2, 4), new Storage.FromOffset(false, 0, 0));
            }
            faultOdds = 25;
            client.session.publish(new InboundMessage(INPUT, sample.json().getBytes(UTF_8)), null, refusal -> {});
            client.session.flush();
            letThingsHappen();
        }
        rest();
        noteRows();
        List<EmbeddedSession.Received> inputs = history(INPUT);
        history("out/#").forEach(row -> seen.remove(row.offset(), row.body()));
        require(seen.isEmpty(), "rows were delivered and then lost: %s", seen);
        long rows =
                subjects.stream().mapToLong(subject -> check(subject, inputs)).sum();

        subjects.forEach(subject -> await(broker.core().rules.delete(User.ANYONE, subject.name)));
        rest();
        require(broker.store().entriesOf('R').isEmpty(), "deleted rules leave state behind");
        return rows;
    }

    private void letThingsHappen() throws IOException {
        try {
            if (dice.oneIn(2)) {
                broker.wakeAfter(Duration.ofMillis(dice.oneOf(1, 500, 500, 1000, 4000)));
            } else if (dice.oneIn(40)) {
                broker.setWallClockBack(dice.oneOf(10, 3000));
            } else if (dice.oneIn(10)) {
                var unused = broker.core().queueAdmin.purge(User.ANYONE, SLOW_QUEUE);
            }
            for (int steps = dice.oneOf(0, 2, 10, 40); steps > 0; steps--) {
                broker.step();
            }
            if (dice.oneIn(30)) {
                throw new Killed();
            }
        } catch (Killed | UnknownCommitException e) {
            crash();
        }
    }

    private void crash() throws IOException {
        faultOdds = 0;
        noteRows();
        SimulatedStore store = broker.store();
        if (dice.oneIn(2)) {
            store.rollBackTo(dice.between(store.syncedWrites(), store.writes()));
        }
        broker.advanceClock(Duration.ofMillis(dice.oneOf(0, 100, 10_000)));
        broker.crash();
        connect();
    }

    /** Ends the faults, and makes room until no rule has work left. */
    private void rest() {
        faultOdds = 0;
        for (int tries = 0, quiet = 0; quiet < 3; tries++) {
            require(tries < 5000, "a rule never catches up");
            broker.runFor(Duration.ofSeconds(3));
            CompletableFuture<?> purged = broker.core().queueAdmin.purge(User.ANYONE, SLOW_QUEUE);
            broker.runUntilIdle();
            boolean isBusy = purged.isCompletedExceptionally()
                    || broker.core()
                            .rules
                            .list(User.ANYONE, "")
                            .anyMatch(rule -> rule.lag() > 0 || rule.isBlocked() || rule.isBackfilling());
            quiet = isBusy ? 0 : quiet + 1;
        }
    }

    private long check(Subject subject, List<EmbeddedSession.Received> inputs) {
        List<Sample> arrivals = new ArrayList<>();
        for (EmbeddedSession.Received input : inputs) {
            Sample sample = samples.get((Integer) Cells.valuesOf(input.body()).get(0));
            long storedMillis =
                    Long.parseLong(input.headers().get(Wire.TIMES_HEADER).replaceFirst(".* ", ""));
            arrivals.add(subject.hasOwnTime ? sample : sample.at(storedMillis));
        }
        List<String> rows = history("out/" + subject.name).stream()
                .map(row -> Cells.ofJson(row.body()))
                .sorted()
                .toList();
        RandomRule.Expected actual = new RandomRule.Expected(
                rows, history("dead-letter/" + subject.name).size());
        RandomRule.Expected expected = subject.rule.soFar(arrivals, broker.wallMillis());
        require(actual.equals(expected), "%s gave%n%s, and not%n%s", subject.statement(), actual, expected);
        Totals totals = broker.core().rules.get(User.ANYONE, subject.name).totals();
        require(
                totals.rows == rows.size() && totals.late == expected.late(),
                "the counts of %s are wrong",
                subject.statement());
        return rows.size();
    }

    private void putOnFaultyDisk() {
        broker.store().putOn(new SimulatedStore.Disk() {
            @Override
            public void before(SimulatedStore.Operation operation) throws IOException {
                if (faultOdds > 0 && dice.oneIn(4 * faultOdds)) {
                    throw new IOException("a simulated failure to " + operation);
                }
            }

            @Override
            public void after(SimulatedStore.Operation operation) {
                if (faultOdds > 0 && dice.oneIn(faultOdds)) {
                    throw new Killed();
                }
            }
        });
    }

    private void create(List<Subject> some, Storage.Replay from) {
        some.forEach(
                subject -> await(broker.core().rules.create(User.ANYONE, subject.name, subject.statement(), from)));
    }

    private void connect() {
        client = broker.session(User.ANYONE).subscribe(new SubscriptionSpec(EmbeddedSession.ID, "out/#", "", null));
    }

    private void noteRows() {
        client.take().forEach(row -> seen.put(row.offset(), row.body()));
    }

    private List<EmbeddedSession.Received> history(String pattern) {
        EmbeddedSession reader = broker.session(User.ANYONE)
                .subscribe(new SubscriptionSpec(EmbeddedSession.ID, pattern, "", new Storage.FromOffset(false, 0, 0))
                        .with(new View(null, true)));
        reader.close(false);
        return reader.take();
    }

    private void await(CompletableFuture<?> future) {
        broker.runUntilIdle();
        EmbeddedSession.resultOf(future);
    }
}
