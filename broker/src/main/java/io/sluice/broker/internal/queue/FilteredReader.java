package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.delivery.Outbox;
import io.sluice.broker.internal.event.MatchList;
import io.sluice.broker.internal.event.OffsetAndFlags;
import io.sluice.broker.internal.routing.Subscriber;
import io.sluice.broker.internal.store.MessageReference;
import io.sluice.broker.internal.store.StoredMessage;
import io.sluice.client.SluiceException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Sends a subscription the stored events that its selector picks, a little at a time. */
final class FilteredReader {
    private final DeliveryScheduler scheduler;
    private final Subscriber subscriber;
    private final int id;
    private final Selector selector;
    private final MatchList.Detail detail;
    private volatile boolean hasFailed;

    FilteredReader(
            DeliveryScheduler scheduler, Subscriber subscriber, int id, Selector selector, MatchList.Detail detail) {
        this.scheduler = scheduler;
        this.subscriber = subscriber;
        this.id = id;
        this.selector = selector;
        this.detail = detail;
    }

    /** Whether it can read now. If not, {@code wake} runs once it can. */
    boolean isReady(Runnable wake) {
        return !selector.isWaiting() && subscriber.hasRoomForStored(wake);
    }

    /** For any thread. Whether an event was beyond the limits of matching, which has ended the subscription. */
    boolean hasFailed() {
        return hasFailed;
    }

    void stopWaiting(Runnable wake) {
        subscriber.stopWaiting(wake);
    }

    void sendNotice(Outbox.Item notice) {
        subscriber.send(notice);
    }

    void sendLimit(long offset) {
        subscriber.send(new Outbox.Bounded(id, offset));
    }

    void sendCompletion() {
        subscriber.send(new Outbox.Completed(id));
    }

    /** Sends the events that match, with these flags, and returns how many references it got through. */
    int send(List<MessageReference> references, int flags, Runnable wake) {
        PendingSend send = scheduler.newSend(subscriber, id);
        int done = selector.select(
                references,
                new Selector.Sink() {
                    @Override
                    public boolean isFull() {
                        return send.isFull() || hasFailed;
                    }

                    @Override
                    public void accept(MessageReference reference, StoredMessage message, @Nullable MatchList matches) {
                        send.add(
                                message,
                                OffsetAndFlags.of(reference.offset(), flags),
                                matches == null ? null : matches.with(detail));
                        send.setStoredTime(reference.offset(), reference.timeMillis());
                    }

                    @Override
                    public void onRefused(MessageReference reference, SluiceException cause) {
                        hasFailed = true;
                        send.flush();
                        subscriber.send(new Outbox.Ended(id, cause));
                    }
                },
                wake);
        // A reader writes nothing, so its events need not wait for a commit. They must precede the next live ones.
        send.flush();
        // The refused event does not count, so that the reader cannot seem to have caught up.
        return hasFailed ? done - 1 : done;
    }
}
