package io.sluice.rules.internal.run;

import io.sluice.rules.internal.state.Address;
import io.sluice.rules.internal.state.State;
import io.sluice.rules.internal.syntax.Clause;
import io.sluice.rules.internal.syntax.Statement;

/** What one kind of clause does. It gets events in time order, each after all the timers up to its time. */
interface ClauseOperator {
    static ClauseOperator of(Statement statement, State state, RowWriter rows, RuleLimits limits) {
        Clause clause = statement.clause();
        if (clause.isGrouped()) {
            return new GroupedWindows(statement, state, rows);
        } else if (clause instanceof Clause.Sliding sliding) {
            return new SlidingWindows(sliding.size(), statement.aggregates(), state, rows);
        } else if (clause instanceof Clause.OnChange) {
            return new Changes(state, rows);
        } else if (clause instanceof Clause.Throttle throttle) {
            return new Throttles(throttle, state, rows);
        } else if (clause instanceof Clause.Silence silence) {
            return new Silences(silence.duration(), state, rows);
        } else if (clause instanceof Clause.Sequence sequence) {
            return new Sequences(sequence, state, rows, limits.maxWaiting());
        }
        return rows::ofEvent;
    }

    void onEvent(Input input);

    /** A timer that it has set is due. */
    default void onTimer(Address cell, long time) {}

    /** Whether the event would add a key. It is asked only at a limit. */
    default boolean addsKey(Input input) {
        return false;
    }

    /** Whether the event may add cells even though its key is known. */
    default boolean addsParts(Input input) {
        return false;
    }

    /** Throws {@link RejectedEventException} if the event is beyond a limit of the clause's own. */
    default void check(Input input) {}

    /** How far time goes on when the input ends. */
    default long finalWatermark(long greatestTime) {
        return greatestTime;
    }

    /** The input has ended, and every timer that was due has run. */
    default void onEnd() {}
}
