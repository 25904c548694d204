package io.sluice.core.internal.eval;

/** SQL's three truth values. */
public enum Truth {
    TRUE,
    FALSE,
    UNKNOWN;

    static Truth of(boolean value) {
        return value ? TRUE : FALSE;
    }

    Truth not() {
        return this == UNKNOWN ? UNKNOWN : of(this == FALSE);
    }

    Truth and(Truth other) {
        return this == FALSE || other == TRUE ? this : other;
    }

    Truth or(Truth other) {
        return this == TRUE || other == FALSE ? this : other;
    }
}
