package io.sluice.core.internal.syntax;

/** The right side of LIKE, ILIKE or REGEXP. */
public sealed interface TextPattern permits LikePattern, RegexPattern {
    boolean matches(String text);

    /** The operator and its pattern, as written in a filter. */
    String toSql();
}
