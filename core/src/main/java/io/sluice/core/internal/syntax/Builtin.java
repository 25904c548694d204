package io.sluice.core.internal.syntax;

/** The functions, less IN_CIDR and ANY, which have nodes of their own. */
public enum Builtin {
    LOWER(1, 1),
    UPPER(1, 1),
    TRIM(1, 1),
    LENGTH(1, 1),
    ABS(1, 1),
    TIMESTAMP(1, 1),
    EPOCH_MILLIS(1, 1),
    EPOCH_SECONDS(1, 1),
    // The parts of EXTRACT.
    YEAR(1, 1),
    MONTH(1, 1),
    DAY(1, 1),
    HOUR(1, 1),
    MINUTE(1, 1),
    SIZE(1, 1),
    EXISTS(1, 1),
    COALESCE(1, Integer.MAX_VALUE),
    DISTANCE_KM(4, 4);

    final int minArguments;
    final int maxArguments;

    Builtin(int minArguments, int maxArguments) {
        this.minArguments = minArguments;
        this.maxArguments = maxArguments;
    }

    /** Whether, given an array, the function applies to each element. */
    public boolean isElementwise() {
        return this != SIZE && this != EXISTS && this != COALESCE && this != DISTANCE_KM;
    }

    boolean isExtractPart() {
        return this == YEAR || this == MONTH || this == DAY || this == HOUR || this == MINUTE;
    }
}
