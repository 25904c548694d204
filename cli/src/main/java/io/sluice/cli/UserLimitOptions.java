package io.sluice.cli;

import io.sluice.broker.internal.security.UserLimit;
import io.sluice.broker.internal.security.UserLimits;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** A user's limits. Each is a number, or none. */
final class UserLimitOptions {
    @Option(
            names = "--max-connections",
            paramLabel = "N",
            description = "Each limit is for one user, and none removes it.")
    private @Nullable String connections;

    @Option(names = "--max-sessions", paramLabel = "N", description = "MQTT sessions that outlast their connections.")
    private @Nullable String sessions;

    @Option(names = "--max-subscriptions", paramLabel = "N", description = "Live and stored ones, queues included.")
    private @Nullable String subscriptions;

    @Option(names = "--max-filters", paramLabel = "N", description = "In all the user's filter sets.")
    private @Nullable String filters;

    @Option(names = "--max-rules", paramLabel = "N", description = "Live rules.")
    private @Nullable String rules;

    @Option(names = "--max-rate", paramLabel = "N", description = "Events published in a second.")
    private @Nullable String rate;

    @Option(names = "--max-stored", paramLabel = "SIZE", description = "The backlogs of all the user's queues.")
    private @Nullable String stored;

    @Option(
            names = "--when-full",
            paramLabel = "POLICY",
            description = "refuse, the default, or drop-oldest: the user's queues then never block a topic.")
    private @Nullable String whenFull;

    /** The limits with those changed that were given. Throws {@link IllegalArgumentException} for a bad value. */
    UserLimits applyTo(UserLimits before) {
        UserLimits limits = before;
        for (Map.Entry<String, String> setting : given().entrySet()) {
            limits = limits.with(setting.getKey(), setting.getValue());
        }
        return limits;
    }

    boolean isEmpty() {
        return given().isEmpty();
    }

    private Map<String, String> given() {
        Map<String, String> given = new HashMap<>();
        BiConsumer<String, @Nullable String> add =
                (setting, value) -> Optional.ofNullable(value).ifPresent(text -> given.put(setting, text));
        add.accept(UserLimit.CONNECTIONS.setting, connections);
        add.accept(UserLimit.SESSIONS.setting, sessions);
        add.accept(UserLimit.SUBSCRIPTIONS.setting, subscriptions);
        add.accept(UserLimit.FILTERS.setting, filters);
        add.accept(UserLimit.RULES.setting, rules);
        add.accept(UserLimit.RATE.setting, rate);
        add.accept(UserLimit.STORED.setting, stored);
        add.accept(UserLimits.WHEN_FULL, whenFull);
        return given;
    }
}
