package io.sluice.broker.internal.server;

import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.queue.QueuePolicy;
import io.sluice.broker.internal.store.StoreSettings;

/** The settings of everything behind the protocols. */
public record CoreSettings(Limits limits, StoreSettings store, QueuePolicy queues) {}
