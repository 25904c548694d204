package io.sluice.broker.internal.server;

import io.sluice.broker.internal.queue.QueuePolicy;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The settings that decide what is stored, and so must be the same on whichever node leads. */
public final class StorageSettings {
    private StorageSettings() {}

    /** By the names of their flags. */
    public static Map<String, String> of(CoreSettings settings) {
        QueuePolicy queues = settings.queues();
        return Map.of(
                "retain",
                listOf(queues.histories().stream()
                        .map(history -> history.pattern() + "=" + secondsOf(history.maxAge())
                                + (history.maxBytes() == Long.MAX_VALUE ? "" : "," + history.maxBytes()))),
                "keep-last",
                listOf(queues.keepLast().stream().map(rule -> rule.pattern() + "=" + rule.keyField())),
                "max-backlog",
                Long.toString(queues.maxBacklogBytes()),
                "max-tries",
                Integer.toString(queues.maxTries()),
                "repeat-window",
                secondsOf(queues.repeatWindow()),
                "max-data",
                Long.toString(settings.store().maxDataBytes()),
                "max-frame",
                Integer.toString(settings.limits().maxFrameBytes()),
                "max-session-expiry",
                secondsOf(settings.maxSessionExpiry()));
    }

    private static String listOf(Stream<String> items) {
        return items.sorted().collect(Collectors.joining(" "));
    }

    private static String secondsOf(Duration duration) {
        return duration.toSeconds() + "s";
    }
}
