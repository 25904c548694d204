package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.event.MatchList;
import io.sluice.broker.internal.routing.CommitPath;
import io.sluice.broker.internal.store.Database;
import io.sluice.broker.internal.store.MessageReference;
import io.sluice.broker.internal.store.MessageStore;
import io.sluice.broker.internal.store.StoredMessage;
import io.sluice.client.SluiceException;
import io.sluice.core.internal.read.EventBatch;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Collects a page of the events in a queue that pass a filter, over as many turns as that takes. An empty page means the end. */
final class Browse implements Selector.Sink {
    private static final int MAX_BYTES = 1 << 20;

    private final CommitPath commitPath;
    private final Database database;
    private final MessageStore messages;
    private final DurableQueue queue;
    private final Selector selector;
    private final int most;
    private final List<QueueAdmin.Peeked> found = new ArrayList<>();
    private final CompletableFuture<List<QueueAdmin.Peeked>> result = new CompletableFuture<>();
    private long bytes;
    private long cursor;

    Browse(
            CommitPath commitPath,
            Database database,
            MessageStore messages,
            DurableQueue queue,
            Selector selector,
            long from,
            int most) {
        this.commitPath = commitPath;
        this.database = database;
        this.messages = messages;
        this.queue = queue;
        this.selector = selector;
        this.cursor = from;
        this.most = most;
    }

    CompletableFuture<List<QueueAdmin.Peeked>> start() {
        stepLater();
        return result;
    }

    @Override
    public boolean isFull() {
        return found.size() >= most || bytes >= MAX_BYTES;
    }

    @Override
    public void accept(MessageReference reference, StoredMessage message, @Nullable MatchList matches) {
        // A copy, or the page would keep the whole batches of its events.
        EventBatch copy = new EventBatch();
        copy.add(message.events(), message.event());
        found.add(new QueueAdmin.Peeked(
                reference, copy, 0, messages.matchesOf(queue, reference), reference.failures(), null));
        bytes += reference.size();
    }

    @Override
    public void onRefused(MessageReference reference, SluiceException cause) {
        result.completeExceptionally(cause);
    }

    private void stepLater() {
        commitPath.post(failure -> {
            try {
                database.checkReadable();
                step();
            } catch (SluiceException e) {
                result.completeExceptionally(e);
            }
        });
    }

    private void step() {
        List<MessageReference> page =
                queue.isDeleted() ? List.of() : messages.references(queue, cursor, DeliveryScheduler.EVENTS_PER_TURN);
        int done = selector.select(page, this, this::stepLater);
        cursor = done == 0 ? cursor : page.get(done - 1).offset() + 1;
        if (page.isEmpty() || isFull()) {
            result.complete(found);
        } else if (!selector.isWaiting() && !result.isDone()) {
            stepLater();
        }
    }
}
