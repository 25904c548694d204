package io.sluice.core.internal.match;

/** A filter's place in a {@link MatchPipeline}. Callers extend it with whatever a match should lead them to. */
public class Registration {
    /** Given when the engine takes the filter. */
    int id = -1;
}
