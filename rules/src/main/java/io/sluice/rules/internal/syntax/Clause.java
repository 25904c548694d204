package io.sluice.rules.internal.syntax;

import io.sluice.core.internal.syntax.Expr;
import java.util.List;

/** What a statement gives for each key. Durations are in microseconds. */
public sealed interface Clause {
    /** Whether its rows depend on the events' times. */
    default boolean needsTime() {
        return !(this instanceof Each || this instanceof Total || this instanceof OnChange);
    }

    /** Whether it gives a row because no event came. */
    default boolean isAbsence() {
        return this instanceof Silence || (this instanceof Sequence sequence && sequence.isNegated());
    }

    default boolean isWindow() {
        return this instanceof Hopping || this instanceof Sliding || this instanceof Session;
    }

    /** Whether a row stands for a group of events, and so has no fields but its key. */
    default boolean isGrouped() {
        return this instanceof Total || this instanceof Hopping || this instanceof Session;
    }

    /** No clause, and no aggregates. */
    record Each() implements Clause {}

    /** Aggregates over the whole input. */
    record Total() implements Clause {}

    /** A tumbling window hops by its size. */
    record Hopping(long size, long every) implements Clause {}

    record Sliding(long size) implements Clause {}

    record Session(long gap) implements Clause {}

    record OnChange(List<Expr> watched) implements Clause {}

    /** AT MOST. */
    record Throttle(long most, long period) implements Clause {}

    record Silence(long duration) implements Clause {}

    /** FOLLOWED BY or, if negated, NOT FOLLOWED BY. */
    record Sequence(Expr follower, long within, boolean isNegated) implements Clause {}
}
