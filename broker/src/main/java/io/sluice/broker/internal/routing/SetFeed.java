package io.sluice.broker.internal.routing;

import io.sluice.broker.internal.store.SetName;
import io.sluice.core.internal.syntax.TopicPattern;
import org.jspecify.annotations.Nullable;

/** What a subscription or a queue takes from a filter set: the events on these topics that match any of its filters. */
public record SetFeed(SetName set, TopicPattern pattern) {
    /** The filter that stands for the reader in the pipeline. It never matches: {@link SetMatcher} finds the reader. */
    public static final String FILTER = "FALSE";

    public static @Nullable SetFeed of(@Nullable SetName set, String topicPattern) {
        return set == null ? null : new SetFeed(set, TopicPattern.parse(topicPattern));
    }
}
