package io.sluice.broker.internal.bridge;

import io.sluice.broker.internal.bridge.BridgedEvent.Header;
import io.sluice.broker.internal.event.Events;
import io.sluice.broker.internal.event.MatchList;
import io.sluice.broker.internal.event.MessageProperties;
import io.sluice.broker.internal.queue.QueueAdmin;
import io.sluice.broker.internal.queue.QueueAdmin.Peeked;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.store.MessageReference;
import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.codec.RecordWriter;
import io.sluice.core.internal.read.EventBatch;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Gives a queue's events to a bridge, on this broker or another. For any thread. */
public final class Outlet {

    /** A batch, and the depth of its queue, which still has its events. */
    public record Taken(long waiting, Batch batch) {
        static Taken read(byte[] bytes) {
            RecordReader in = new RecordReader(bytes);
            return new Taken(in.number(), Batch.read(in));
        }

        public byte[] toBytes() {
            return batch.writeTo(new RecordWriter().number(waiting)).toArray();
        }
    }

    private final QueueAdmin queues;
    private final Inbox inbox;

    public Outlet(QueueAdmin queues, Inbox inbox) {
        this.queues = queues;
        this.inbox = inbox;
    }

    /**
     * Removes the events up to a position, and answers with the next ones.
     *
     * @param target the id of where they go. Events that have been there are left out.
     */
    public CompletableFuture<Taken> take(
            User user, String queue, Position acknowledged, String target, boolean mayWait) {
        return inbox.brokerId()
                .thenCompose(self -> queues.forward(
                                user,
                                queue,
                                reference -> !positionOf(reference).isAfter(acknowledged),
                                Batch.MAX_EVENTS,
                                mayWait)
                        // Off the store's thread, which all publishers share.
                        .thenApplyAsync(
                                page -> new Taken(page.waiting(), batchOf(page.events(), acknowledged, self, target))));
    }

    private static Batch batchOf(List<Peeked> page, Position after, String self, String target) {
        List<BridgedEvent> events = new ArrayList<>();
        Position end = after;
        long bytes = 0;
        for (int i = 0; i < page.size() && bytes < Batch.BYTES; i++) {
            BridgedEvent event = eventOf(page.get(i), self);
            end = event.position();
            if (!event.hasLeft(target)) {
                events.add(event);
                bytes += event.bytes();
            }
        }
        return new Batch("", events, end);
    }

    private static BridgedEvent eventOf(Peeked stored, String self) {
        EventBatch events = stored.events();
        int event = stored.event();
        MatchList matches = stored.matches();
        List<Header> headers = new ArrayList<>();
        @Nullable String[] via = {null};
        Events.forEachHeader(events, event, (name, value) -> {
            if (name.equals(BridgedEvent.VIA)) {
                via[0] = value;
            } else if (matches == null || !name.equals(MatchList.HEADER)) {
                headers.add(new Header(name, value));
            }
        });
        if (matches != null) {
            headers.add(new Header(MatchList.HEADER, matches.idsAsJson()));
        }
        headers.add(new Header(BridgedEvent.VIA, BridgedEvent.via(via[0], self)));
        return new BridgedEvent(
                positionOf(stored.reference()),
                events.topic(event),
                headers,
                events.body(event),
                events.isRow(event),
                MessageProperties.of(events, event));
    }

    private static Position positionOf(MessageReference reference) {
        return new Position(reference.timeMillis(), reference.offset());
    }
}
