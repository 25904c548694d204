package io.sluice.broker.internal.session;

import org.jspecify.annotations.Nullable;

/**
 * What a subscription gets in place of each event as it is.
 *
 * @param columns what follows SELECT in a rule, or null for the whole body
 * @param wantsTimes whether a replayed event has the header {@link io.sluice.client.internal.Wire#TIMES_HEADER}
 */
public record View(@Nullable String columns, boolean wantsTimes) {
    /** The name of the header, user property or parameter that has the columns. */
    public static final String SELECT = "select";

    public static final View WHOLE = new View(null, false);

    /** With null or an empty text, the whole event. */
    public static View of(@Nullable String columns) {
        return columns == null || columns.isEmpty() ? WHOLE : new View(columns, false);
    }

    public int length() {
        return columns == null ? 0 : columns.length();
    }
}
