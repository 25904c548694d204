package io.sluice.broker.internal.rule;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.queue.RuleInput;
import io.sluice.broker.internal.routing.PublishQueue;
import io.sluice.broker.internal.rule.StepOutput.Manner;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.store.QueueDefinition;
import io.sluice.client.SluiceException;
import io.sluice.rules.StateStore;
import io.sluice.rules.internal.run.IdleWatermark;
import io.sluice.rules.internal.run.RuleLimits;
import io.sluice.rules.internal.state.Agenda;
import io.sluice.rules.internal.state.State;
import io.sluice.rules.internal.state.Totals;
import java.time.Duration;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One rule in the broker. It works in steps, one at a time: it reads some events and changes its state in memory, and {@link
 * StepCommitter} then commits all that with the rows. Only the store's thread uses it, except for {@link #info}.
 *
 * <p>When its rows are refused, it waits and tries again, and its input piles up. Before that would stop publishers, and so
 * other rules, it turns the refused rows into dead letters.
 */
final class LiveRule {
    private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    final RuleInput input;

    /** Null while it is not in memory. */
    @Nullable
    LoadedRule loaded;

    /** Its own, so that a slow subscriber to its rows holds no other rule. Null until it has published. */
    @Nullable
    PublishQueue publisher;

    /** What {@link RuleScheduler} has counted for it. */
    long countedBytes;

    /** Whether a step waits for its commit. */
    boolean isCommitting;

    private final StateStore store;
    private final RuleLimits limits;
    private final IdleWatermark idle;
    private final Clock clock;
    private Manner manner = Manner.USUAL;

    private long retryAt;

    /** Whether even dead letters were refused, so that a full input is no reason to hurry. */
    private boolean isStuck;

    private boolean hasOwnTime;
    private long nextDue = Agenda.NEVER;

    // Whether events wait, and since when. Time with events waiting is not idle time.
    private boolean hasInput;
    private long inputSinceNanos;

    private volatile Totals committed;
    private volatile long waitingSinceMillis;
    private volatile boolean isBlocked;
    private volatile String lastFailure = "";

    LiveRule(RuleInput input, StateStore store, RuleLimits limits, Duration idleTime, Clock clock) {
        this.input = input;
        this.store = store;
        this.limits = limits;
        this.clock = clock;
        this.committed = Totals.read(store);
        this.idle = new IdleWatermark(idleTime);
        idle.restart(committed.watermark, clock.nanoTime());
        noteInput();
    }

    /** For any thread. */
    RuleInfo info() {
        QueueDefinition definition = input.definition();
        long lag = input.count();
        long since = waitingSinceMillis;
        return new RuleInfo(
                definition.givenName(),
                definition.owner(),
                requireNonNull(definition.rule()),
                committed,
                lag,
                lag == 0 || since == 0 ? 0 : Math.max(0, clock.currentTimeMillis() - since),
                input.isBackfilling(),
                isBlocked,
                lastFailure);
    }

    void onGrowing() {
        if (!hasInput) {
            hasInput = true;
            inputSinceNanos = clock.nanoTime();
            waitingSinceMillis = clock.currentTimeMillis();
        }
    }

    /** How long it must wait before its next try. */
    long pauseNanos() {
        return isBlocked && (isStuck || !input.isNearlyFull()) ? retryAt - clock.nanoTime() : 0;
    }

    /** When its first timer is due by the wall clock, in microseconds, if it goes by that clock. */
    long dueByWallClock() {
        return hasOwnTime ? Agenda.NEVER : nextDue;
    }

    /** How long until its watermark will have moved to its first timer by itself, if it has a TIME BY. */
    OptionalLong nanosUntilDue() {
        return hasOwnTime && nextDue != Agenda.NEVER && !hasInput
                ? OptionalLong.of(idle.nanosUntil(nextDue, clock.nanoTime()))
                : OptionalLong.empty();
    }

    LoadedRule.Step step(User owner, LongSupplier nowMillis) {
        LoadedRule rule = loaded != null ? loaded : new LoadedRule(input, store, limits, clock);
        loaded = rule;
        hasOwnTime = rule.statement.time() != null;
        return rule.step(owner, manner, idle.at(hasInput ? inputSinceNanos : clock.nanoTime()), nowMillis);
    }

    /** Adds the step to the current transaction. */
    void write(LoadedRule.Step step) {
        requireNonNull(loaded).state.flush();
        input.accept(step.accepted());
    }

    /** Also for a step that had nothing to commit. */
    void onCommitted(LoadedRule.Step step) {
        State state = requireNonNull(loaded).state;
        if (state.totals.inputs > committed.inputs) {
            idle.restart(state.totals.watermark, clock.nanoTime());
        }
        committed = step.hasChanges() ? state.totals.copy() : committed;
        nextDue = state.agenda.firstTime();
        noteInput();
        waitingSinceMillis = step.waitingSinceMillis() != 0 ? step.waitingSinceMillis() : clock.currentTimeMillis();
        lastFailure = step.lastFailure().isEmpty() ? lastFailure : step.lastFailure();
        isBlocked = false;
        manner = Manner.publishing(2 * manner.maxEvents());
    }

    void onRefused(LoadedRule.Step step, SluiceException cause) {
        loaded = null;
        String reason = String.valueOf(cause.getMessage());
        lastFailure = reason;
        boolean isRetryable = cause.isRetryable();
        boolean mayDivert = manner.diversion() == null && cause.code() != SluiceException.Code.STORAGE;
        isBlocked = false;
        int sent = Math.min(step.events().size(), manner.maxEvents());
        if (mayDivert && isRetryable && input.isNearlyFull()) {
            manner = Manner.diverting(StepOutput.MAX_EVENTS, reason);
        } else if (sent > 1 && cause.code() != SluiceException.Code.STORAGE) {
            // Fewer may fit, and halving finds a row that is to blame. Each commit doubles the number again.
            manner = manner.withAtMost(sent / 2);
        } else if (mayDivert && !isRetryable) {
            manner = Manner.diverting(1, reason);
        } else if (!isRetryable && !manner.dropsBodies()) {
            // Even its dead letter was refused, as one is that is too costly to match.
            manner = manner.withoutBodies();
        } else {
            isBlocked = true;
            isStuck = !mayDivert;
            retryAt = clock.nanoTime() + RETRY_NANOS;
            manner = Manner.publishing(manner.maxEvents());
        }
    }

    private void noteInput() {
        hasInput = input.count() > 0 || input.isBackfilling();
        inputSinceNanos = clock.nanoTime();
    }
}
