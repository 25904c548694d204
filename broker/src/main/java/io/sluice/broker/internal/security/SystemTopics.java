package io.sluice.broker.internal.security;

import io.sluice.core.internal.syntax.TopicPattern;

/** The topics of the broker's own events. Clients may publish there too, and their events are ordinary ones. */
public final class SystemTopics {
    public static final String ROOT = "$SYS";

    private SystemTopics() {}

    /** Only such a pattern, in a subscription and in a right, reaches the broker's own events. */
    public static boolean areNamedBy(TopicPattern pattern) {
        return !pattern.levels().isEmpty() && pattern.levels().get(0).equals(ROOT);
    }

    public static boolean areNamedBy(String pattern) {
        return pattern.equals(ROOT) || pattern.startsWith(ROOT + "/");
    }
}
