package io.sluice.broker.internal.server;

import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.queue.QueuePolicy;
import io.sluice.broker.internal.rule.RuleSettings;
import io.sluice.broker.internal.store.StoreSettings;
import java.time.Duration;

/** The settings of everything behind the sockets. */
public record CoreSettings(
        Limits limits, StoreSettings store, QueuePolicy queues, RuleSettings rules, Duration maxSessionExpiry) {
    /** Longer than any that a client can ask for. */
    public static final Duration NO_MAX_EXPIRY = Duration.ofSeconds(1L << 32);

    public CoreSettings(Limits limits, StoreSettings store, QueuePolicy queues, RuleSettings rules) {
        this(limits, store, queues, rules, NO_MAX_EXPIRY);
    }

    public CoreSettings(Limits limits, StoreSettings store, QueuePolicy queues) {
        this(limits, store, queues, RuleSettings.DEFAULT);
    }
}
