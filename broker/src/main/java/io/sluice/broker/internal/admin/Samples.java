package io.sluice.broker.internal.admin;

import io.sluice.broker.internal.event.Events;
import io.sluice.broker.internal.metrics.RecentEvents;
import io.sluice.broker.internal.security.User;
import io.sluice.core.Event;
import io.sluice.core.internal.eval.EventScope;
import io.sluice.core.internal.syntax.TopicPattern;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The recent events that one user may read, as they stood when a request came. Each is parsed at most once. */
final class Samples {
    private static final int MAX_REMEMBERED_PATTERNS = 64;
    private static final int MAX_TOPICS_NAMED = 10;

    static final class Entry {
        final RecentEvents.Sample sample;
        private @Nullable EventScope scope;

        private Entry(RecentEvents.Sample sample) {
            this.sample = sample;
        }

        Event event() {
            return Events.toEvent(sample.events(), 0);
        }

        EventScope scope() {
            if (scope == null) {
                scope = new EventScope(event());
            }
            return scope;
        }
    }

    private final List<Entry> all;
    private final Map<List<String>, List<Entry>> selections = new HashMap<>();

    Samples(RecentEvents recent, User viewer) {
        this.all = recent.all().stream()
                .filter(sample -> viewer.mayRead(sample.events(), 0))
                .map(Entry::new)
                .toList();
    }

    /** Those on the pattern's topics that a subscriber may read too, the newest first. */
    List<Entry> on(String topicPattern, User subscriber) {
        if (selections.size() > MAX_REMEMBERED_PATTERNS) {
            selections.clear();
        }
        return selections.computeIfAbsent(List.of(topicPattern, subscriber.name()), key -> {
            TopicPattern pattern = TopicPattern.parse(topicPattern);
            return all.stream()
                    .filter(entry ->
                            pattern.matches(entry.sample.topic()) && subscriber.mayRead(entry.sample.events(), 0))
                    .toList();
        });
    }

    /** Some, the latest first. */
    List<String> topics() {
        return all.stream()
                .map(entry -> entry.sample.topic())
                .distinct()
                .limit(MAX_TOPICS_NAMED)
                .toList();
    }
}
