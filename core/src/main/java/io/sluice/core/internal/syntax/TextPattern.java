package io.sluice.core.internal.syntax;

import io.sluice.core.internal.util.Meter;

/** The right side of LIKE, ILIKE or REGEXP. */
public sealed interface TextPattern permits LikePattern, RegexPattern {
    boolean matches(String text, Meter meter);

    /** An estimate of the heap that the compiled pattern keeps. */
    long retainedBytes();

    /** The operator and its pattern, as written in a filter. */
    String toSql();
}
