package io.sluice.broker.internal.store;

import java.time.Duration;

/**
 * How the store syncs, and how large it may grow.
 *
 * @param syncInterval zero to sync every commit before it is acknowledged
 */
public record StoreSettings(Duration syncInterval, long maxDataBytes, long minFreeBytes) {}
