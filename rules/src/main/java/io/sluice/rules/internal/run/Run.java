package io.sluice.rules.internal.run;

import static java.util.Objects.requireNonNull;

import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.codec.RecordWriter;
import io.sluice.core.internal.value.Value;
import io.sluice.rules.RejectedEventException;
import io.sluice.rules.RejectedEventException.Reason;
import io.sluice.rules.internal.state.Address;
import io.sluice.rules.internal.state.Agenda;
import io.sluice.rules.internal.state.State;
import io.sluice.rules.internal.state.Totals;
import io.sluice.rules.internal.syntax.Statement;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One statement at work: it keeps the watermark, and gives the operator its events and timers in time order. One thread at a
 * time may use it.
 *
 * <p>An event or a move of the watermark may make any amount of work due. {@link #drain} does that work, and stops when the
 * output is full. What is left is part of the state, so it also survives a restart.
 */
public final class Run {
    private final Statement statement;
    private final State state;
    private final Totals totals;
    private final RuleLimits limits;
    private final Output output;
    private final ClauseOperator operator;
    private long greatestDelay;

    public Run(Statement statement, State state, RuleLimits limits, Output output) {
        this.statement = statement;
        this.state = state;
        this.totals = state.totals;
        this.limits = limits;
        this.output = output;
        this.operator = ClauseOperator.of(statement, state, new RowWriter(statement, limits, totals, output), limits);
    }

    /** Takes an input, after {@link #drain} has returned true. Throws {@link RejectedEventException}, which goes to {@link #countRejection}. */
    public void accept(Input input) {
        if (input.time < totals.watermark) {
            throw late(input.time);
        }
        totals.greatestTime = Math.max(totals.greatestTime, input.time);
        // Before the limits are checked, or state that is full would never see time pass.
        advanceTo(input.time - statement.latenessMicros());
        // It skips the agenda if the watermark has reached it, and all that is due before it can be done now.
        boolean isNext = false;
        if (input.time == totals.watermark) {
            isNext = drain();
        }
        checkRoom(input, isNext);
        totals.inputs++;
        if (isNext) {
            operator.onEvent(input);
        } else {
            state.agenda.addEvent(input.time, input.write(new RecordWriter()).toArray());
        }
    }

    /** Notes an event that the reader or {@link #accept} has rejected. */
    public void countRejection(RejectedEventException rejection) {
        totals.inputs++;
        if (rejection.reason() == Reason.LATE || rejection.reason() == Reason.NO_TIME) {
            totals.late++;
        } else {
            totals.failed++;
        }
    }

    /** The watermark never goes back. */
    public void advanceTo(long watermark) {
        totals.watermark = Math.max(totals.watermark, watermark);
    }

    /** Does what is due, and returns false if the output became full first. */
    public boolean drain() {
        while (state.agenda.firstTime() <= totals.watermark) {
            if (output.isFull()) {
                return false;
            }
            Agenda.Entry entry = state.agenda.take();
            Address timer = entry.timer();
            if (timer == null) {
                operator.onEvent(Input.read(new RecordReader(requireNonNull(entry.event()))));
            } else if (timer.kind() == Address.Kind.DISTINCT) {
                DistinctCount.onTimer(state, timer, entry.time());
            } else {
                operator.onTimer(timer, entry.time());
            }
        }
        return true;
    }

    /** Ends the input: closes every window, and gives the absences that were due by the greatest time. The output must never be full. */
    public void finish() {
        advanceTo(operator.finalWatermark(totals.greatestTime));
        drain();
        operator.onEnd();
    }

    /** The words that would have taken every late event of this run. Null if none was late. */
    public @Nullable String latenessForAll() {
        return greatestDelay == 0 ? null : lateness(greatestDelay);
    }

    private void checkRoom(Input input, boolean isNext) {
        if (totals.keys >= limits.maxKeys() && operator.addsKey(input)) {
            throw new RejectedEventException(
                    Reason.STATE_FULL, "the rule has the limit of " + limits.maxKeys() + " keys");
        }
        if (totals.stateBytes >= limits.maxStateBytes()
                && (!isNext || operator.addsKey(input) || operator.addsParts(input))) {
            throw new RejectedEventException(
                    Reason.STATE_FULL,
                    "the state of " + totals.keys + " keys has reached the limit of " + limits.maxStateBytes()
                            + " bytes");
        }
        operator.check(input);
    }

    private RejectedEventException late(long time) {
        long behind = totals.watermark + statement.latenessMicros() - time;
        greatestDelay = Math.max(greatestDelay, behind);
        return new RejectedEventException(
                Reason.LATE,
                "the event is late: its time " + new Value.Time(time).toInstant() + " is before the watermark "
                        + new Value.Time(totals.watermark).toInstant() + "; " + lateness(behind)
                        + " after TIME BY would take it");
    }

    private static String lateness(long micros) {
        TimeUnit unit = Stream.of(TimeUnit.DAYS, TimeUnit.HOURS, TimeUnit.MINUTES)
                .filter(each -> micros >= each.toMicros(2))
                .findFirst()
                .orElse(TimeUnit.SECONDS);
        long amount = (micros + unit.toMicros(1) - 1) / unit.toMicros(1);
        return "LATENESS " + amount + " " + (amount == 1 ? "SECOND" : unit);
    }
}
