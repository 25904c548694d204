package io.sluice.broker.internal.delivery;

import io.sluice.core.internal.read.EventBatch;
import java.util.concurrent.atomic.AtomicInteger;

/** The memory of one batch of events. It is charged once, for as long as any outbox holds one of its events. */
public final class SharedBytes {
    /** Where a header's name and value are, with the slack of the array that holds that. */
    public static final int BYTES_PER_HEADER = 24;

    private static final int BYTES_PER_EVENT = 32;

    final long size;
    final AtomicInteger references = new AtomicInteger();

    /** The batch must not grow any more. */
    public SharedBytes(EventBatch events) {
        this.size = events.data().length
                + (long) BYTES_PER_EVENT * events.size()
                + (long) BYTES_PER_HEADER * events.firstHeader(events.size());
    }

    public long size() {
        return size;
    }

    public boolean isInUse() {
        return references.get() > 0;
    }
}
