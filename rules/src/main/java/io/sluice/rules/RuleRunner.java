package io.sluice.rules;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.core.Event;
import io.sluice.core.internal.read.EventBatch;
import io.sluice.core.internal.syntax.TopicPattern;
import io.sluice.rules.internal.run.IdleWatermark;
import io.sluice.rules.internal.run.Input;
import io.sluice.rules.internal.run.InputReader;
import io.sluice.rules.internal.run.Output;
import io.sluice.rules.internal.run.RuleLimits;
import io.sluice.rules.internal.run.Run;
import io.sluice.rules.internal.run.Sources;
import io.sluice.rules.internal.state.State;
import io.sluice.rules.internal.syntax.Statement;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A {@link Rule} at work. Rows go to its consumer during the call that makes them due. One thread at a time may use it.
 *
 * <p>Without TIME BY, the clock gives each event its time. With it, the clock moves the watermark only after a minute with no event.
 */
public final class RuleRunner {
    private static final Duration IDLE = Duration.ofMinutes(1);
    private static final long CACHE_BYTES = 16 << 20;

    private final Statement statement;
    private final TopicPattern topics;
    private final InstantSource clock;
    private final Instant startedAt;
    private final boolean hasStore;
    private final State state;
    private final InputReader reader;
    private final Run run;
    private final IdleWatermark idle = new IdleWatermark(IDLE);
    private @Nullable RejectedEventException failure;
    private boolean hasFinished;

    RuleRunner(
            Statement statement,
            InstantSource clock,
            @Nullable StateStore store,
            long maxStateBytes,
            Consumer<Row> rows) {
        RuleLimits limits = RuleLimits.ofState(maxStateBytes);
        this.statement = statement;
        this.topics = TopicPattern.parse(statement.source().topicPattern());
        this.clock = clock;
        this.startedAt = clock.instant();
        this.hasStore = store != null;
        this.state = new State(store);
        this.reader = new InputReader(statement, limits, false);
        this.run = new Run(statement, state, limits, new Output() {
            @Override
            public void onRow(Output.Row row) {
                rows.accept(new io.sluice.rules.Row(new String(row.body(), UTF_8), row.topic()));
            }

            @Override
            public void onFailure(RejectedEventException cause, Sources sources) {
                failure = cause;
            }
        });
        idle.restart(state.totals.watermark, 0);
    }

    /**
     * Takes an event, if it passes FROM and WHERE.
     *
     * @throws RejectedEventException if it is late, or beyond a limit
     * @throws IllegalStateException if the rule has a set, or has finished
     */
    public void accept(Event event) {
        if (statement.source().set() != null) {
            throw new IllegalStateException("the rule uses a set, so each event comes with the ids that it matched");
        }
        take(event, Collections.singletonList(null));
    }

    /** As {@link #accept(Event)}, for a rule with a set: takes the event once for each id. */
    public void accept(Event event, List<String> matches) {
        take(event, matches.stream().<@Nullable String>map(id -> id).sorted().toList());
    }

    /** Gives the rows that the clock has made due. Call it every so often while no events come. */
    public void tick() {
        checkRunning();
        run.advanceTo(statement.time() == null ? micros(clock.instant()) : idle.at(nanosSinceStart()));
        run.drain();
        throwFailure();
    }

    /** Ends the input, which closes every window. */
    public void finish() {
        checkRunning();
        hasFinished = true;
        run.finish();
        throwFailure();
    }

    /** Writes the changes since the last flush to the store, if there is one. Until then they are all in memory. */
    public void flush() {
        if (hasStore) {
            state.flush();
            state.shrinkTo(CACHE_BYTES);
        }
    }

    private void take(Event event, List<@Nullable String> matches) {
        tick();
        EventBatch batch = new EventBatch();
        batch.add(event);
        batch.setTime(clock.millis());
        reader.load(batch, 0, 1);
        if (!topics.matches(event.topic()) || !reader.moveTo(0)) {
            return;
        }
        try {
            for (String match : matches) {
                Input input = reader.input(state.totals.watermark, match);
                if (input != null) {
                    run.accept(input);
                    run.drain();
                    idle.restart(state.totals.watermark, nanosSinceStart());
                }
            }
        } catch (RejectedEventException e) {
            run.countRejection(e);
            throw e;
        }
        throwFailure();
    }

    private void checkRunning() {
        if (hasFinished) {
            throw new IllegalStateException("the rule's input has ended");
        }
    }

    /** Only once the run is in order again. */
    private void throwFailure() {
        RejectedEventException thrown = failure;
        failure = null;
        if (thrown != null) {
            throw thrown;
        }
    }

    private long nanosSinceStart() {
        return Duration.between(startedAt, clock.instant()).toNanos();
    }

    private static long micros(Instant instant) {
        return TimeUnit.MICROSECONDS.convert(Duration.between(Instant.EPOCH, instant));
    }
}
