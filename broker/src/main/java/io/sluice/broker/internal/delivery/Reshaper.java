package io.sluice.broker.internal.delivery;

import io.sluice.core.internal.read.EventBatch;

/** Makes what one subscription is sent in place of an event. It runs on the connection's thread. */
public interface Reshaper {
    /** Returns a batch of one event. */
    EventBatch apply(Delivery delivery);
}
