package io.sluice.broker.internal.admin;

import io.sluice.broker.internal.event.Events;
import io.sluice.broker.internal.metrics.RecentEvents;
import io.sluice.broker.internal.security.User;
import io.sluice.core.Event;
import io.sluice.core.internal.eval.EventScope;
import io.sluice.core.internal.explain.BodyForm;
import io.sluice.core.internal.syntax.TopicPattern;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The recent events that one user may read, as they stood when a request came. */
final class Samples {
    private static final int MAX_REMEMBERED_PATTERNS = 64;
    private static final int MAX_TOPICS_NAMED = 10;

    /** A parsed event can take thirty times its bytes, so only this much of them stays parsed. */
    private static final int MAX_PARSED_BYTES = 256 << 10;

    final class Entry {
        final RecentEvents.Sample sample;
        private @Nullable EventScope scope;
        private @Nullable BodyForm form;

        private Entry(RecentEvents.Sample sample) {
            this.sample = sample;
        }

        Event event() {
            return Events.toEvent(sample.events(), 0);
        }

        EventScope scope() {
            if (scope != null) {
                return scope;
            }
            EventScope parsed = new EventScope(event(), sample.timeMillis(), limit);
            if (parsedBytes + bytes() <= MAX_PARSED_BYTES) {
                parsedBytes += bytes();
                scope = parsed;
            }
            return parsed;
        }

        BodyForm form() {
            if (form == null) {
                form = BodyForm.of(sample.events().body(0));
            }
            return form;
        }

        int bytes() {
            return sample.events().usedBytes();
        }
    }

    private final List<Entry> all;
    private final Map<List<String>, List<Entry>> selections = new HashMap<>();

    private final WorkLimit limit;
    private int parsedBytes;

    Samples(RecentEvents recent, User viewer, WorkLimit limit) {
        this.limit = limit;
        this.all = recent.all().stream()
                .filter(sample -> Events.isReadableBy(viewer, sample.events(), 0))
                .map(sample -> new Entry(sample))
                .toList();
    }

    /** The events on the pattern's topics that the subscriber may read too, the newest first. */
    List<Entry> on(String topicPattern, User subscriber) {
        if (selections.size() > MAX_REMEMBERED_PATTERNS) {
            selections.clear();
        }
        return selections.computeIfAbsent(List.of(topicPattern, subscriber.name()), key -> {
            TopicPattern pattern = TopicPattern.parse(topicPattern);
            return all.stream()
                    .filter(entry -> pattern.matches(entry.sample.topic())
                            && Events.isReadableBy(subscriber, entry.sample.events(), 0))
                    .toList();
        });
    }

    /** Some of the events' topics, the latest first. */
    List<String> topics() {
        return all.stream()
                .map(entry -> entry.sample.topic())
                .distinct()
                .limit(MAX_TOPICS_NAMED)
                .toList();
    }
}
