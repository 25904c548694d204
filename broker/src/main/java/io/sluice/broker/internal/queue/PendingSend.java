package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.delivery.DeliveryBatch;
import io.sluice.broker.internal.event.MatchList;
import io.sluice.broker.internal.routing.Subscriber;
import io.sluice.broker.internal.store.MessageStore;
import io.sluice.broker.internal.store.StoredMessage;
import io.sluice.core.internal.read.EventBatch;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Stored events for one subscription, gathered in one turn. They go to its outbox when the round has been committed. */
final class PendingSend {
    private static final int FULL_BYTES = 64 << 10;

    private final DeliveryScheduler scheduler;
    private final Subscriber subscriber;
    private final int id;
    private final List<DeliveryBatch> batches = new ArrayList<>(1);

    /** The last batch, while small events can be copied into it. */
    private @Nullable DeliveryBatch open;

    private long bytes;

    PendingSend(DeliveryScheduler scheduler, Subscriber subscriber, int id) {
        this.scheduler = scheduler;
        this.subscriber = subscriber;
        this.id = id;
    }

    boolean isFull() {
        return bytes >= FULL_BYTES;
    }

    void add(StoredMessage message, long offsetAndFlags, @Nullable MatchList matches) {
        if (message.isLarge()) {
            open = null;
            begin(DeliveryBatch.fromStore(message.events(), message.memory()))
                    .add(message.event(), offsetAndFlags, id, matches);
        } else {
            open = open != null ? open : begin(DeliveryBatch.fromStore(new EventBatch(), null));
            open.events().add(message.events(), message.event());
            open.events().setTime(open.count(), message.events().timeMillis(message.event()));
            open.add(open.count(), offsetAndFlags, id, matches);
        }
        int size = MessageStore.sizeOf(message.events(), message.event()) + (matches == null ? 0 : matches.bytes());
        scheduler.onAdded(this, bytes == 0, size);
        bytes += size;
    }

    /** For the event that was added last. */
    void setStoredTime(long offset, long millis) {
        batches.get(batches.size() - 1).setStoredTime(offset, millis);
    }

    /** For the event that was added last. */
    void setFailures(long offset, int count) {
        batches.get(batches.size() - 1).setFailures(offset, count);
    }

    /** May be called more than once. */
    void flush() {
        batches.forEach(subscriber::send);
        batches.clear();
        open = null;
    }

    private DeliveryBatch begin(DeliveryBatch batch) {
        batches.add(batch);
        return batch;
    }
}
