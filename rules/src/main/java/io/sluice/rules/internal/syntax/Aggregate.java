package io.sluice.rules.internal.syntax;

import io.sluice.core.internal.syntax.Expr;

/** An aggregate function with its argument. That of {@code COUNT(*)} is TRUE. */
public record Aggregate(Kind kind, Expr argument) {
    public enum Kind {
        COUNT,
        COUNT_DISTINCT,
        SUM,
        AVG,
        MIN,
        MAX,
        STDDEV,
        FIRST,
        LAST
    }
}
