package io.sluice.broker.internal.session;

import io.sluice.broker.internal.routing.PublishBatch;

/** Decodes the events of one frame where they lie, without copying them out one by one. */
public interface FrameEvents {
    /** Adds and numbers the events. The frame's bytes are in the batch from {@code base} on. */
    void addTo(PublishBatch batch, int base);
}
