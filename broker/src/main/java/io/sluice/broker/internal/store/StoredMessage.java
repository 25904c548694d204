package io.sluice.broker.internal.store;

import io.sluice.broker.internal.delivery.SharedBytes;
import io.sluice.core.internal.read.EventBatch;

/**
 * A stored event that is in memory.
 *
 * @param event its number in the batch
 * @param memory the batch's, which all deliveries of a large event share
 */
public record StoredMessage(EventBatch events, int event, SharedBytes memory) {
    private static final int LARGE_BYTES = 16 << 10;

    /** A large event is shared by its deliveries. A small one is copied, which packs many into a frame. */
    public boolean isLarge() {
        return events.length(event) >= LARGE_BYTES;
    }
}
