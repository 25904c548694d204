package io.sluice.core.internal.explain;

/**
 * A likely reason why a filter matches less than its author meant.
 *
 * @param field as a filter would name it
 * @param message one sentence, which starts with the field
 */
public record Finding(String field, Problem problem, String message) {
    public enum Problem {
        MISSING,
        OTHER_KIND,
        SOMETIMES_OTHER_KIND,
        NEAR_MISS
    }
}
