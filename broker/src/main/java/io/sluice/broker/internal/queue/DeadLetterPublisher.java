package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.event.InboundMessage;
import io.sluice.broker.internal.event.MatchList;
import io.sluice.broker.internal.limits.InboundMemory;
import io.sluice.broker.internal.metrics.Meters;
import io.sluice.broker.internal.routing.CommitPath;
import io.sluice.broker.internal.routing.PublishBatch;
import io.sluice.broker.internal.routing.PublishQueue;
import io.sluice.broker.internal.routing.Router;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.store.Database;
import io.sluice.broker.internal.store.MessageReference;
import io.sluice.broker.internal.store.MessageStore;
import io.sluice.broker.internal.store.Transaction;
import io.sluice.core.internal.read.EventBatch;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * Publishes the events that queues have given up on, to {@code dead-letter/QUEUE}. An event leaves its queue in the
 * commit that stores its letter, so a crash neither loses nor repeats it. A letter that is refused is tried again.
 */
public final class DeadLetterPublisher implements Chore {

    private static final int BYTES_PER_BATCH = 1 << 20;
    private static final long RETRY_NANOS = TimeUnit.SECONDS.toNanos(1);

    private record Letter(MessageReference reference, String reason, Consumer<Transaction> removeFromQueue) {}

    /** Each group publishes by itself, so that a slow subscriber to one group's letters holds no other's. */
    private static final class Group {
        final ArrayDeque<Letter> waiting = new ArrayDeque<>();
        final PublishQueue publisher;
        boolean isPublishing;
        long retryAt;

        Group(PublishQueue publisher, long now) {
            this.publisher = publisher;
            this.retryAt = now;
        }
    }

    private final Database database;
    private final MessageStore messages;
    private final Router router;
    private final CommitPath commitPath;
    private final InboundMemory inbound;
    private final Meters meters;
    private final Clock clock;
    private final Map<DurableQueue, Group> groups = new LinkedHashMap<>();

    public DeadLetterPublisher(
            Database database,
            MessageStore messages,
            Router router,
            CommitPath commitPath,
            InboundMemory inbound,
            Meters meters,
            Clock clock) {
        this.database = database;
        this.messages = messages;
        this.router = router;
        this.commitPath = commitPath;
        this.inbound = inbound;
        this.meters = meters;
        this.clock = clock;
    }

    /** {@code removeFromQueue} runs in the transaction that stores the letter, and must undo itself if that is refused. */
    void add(DurableQueue queue, MessageReference reference, String reason, Consumer<Transaction> removeFromQueue) {
        groups.computeIfAbsent(queue, unused -> new Group(router.newQueue(), clock.nanoTime()))
                .waiting
                .add(new Letter(reference, reason, removeFromQueue));
    }

    @Override
    public boolean step() {
        if (groups.isEmpty()) {
            return false;
        }
        groups.entrySet()
                .removeIf(entry -> !entry.getValue().isPublishing
                        && (entry.getKey().isDeleted()
                                || entry.getValue().waiting.isEmpty()));
        boolean isAnyPublishing = groups.values().stream().anyMatch(group -> group.isPublishing);
        for (Map.Entry<DurableQueue, Group> entry : groups.entrySet()) {
            Group group = entry.getValue();
            // While input fills its memory, only one group at a time adds to it.
            if (!group.isPublishing
                    && clock.nanoTime() - group.retryAt >= 0
                    && !(isAnyPublishing && inbound.isFull())) {
                publish(entry.getKey(), group);
                return true;
            }
        }
        return false;
    }

    private void publish(DurableQueue queue, Group group) {
        PublishBatch batch = router.newBatch(new EventBatch(), PublishBatch.Kind.PLAIN, null);
        List<Letter> sent = new ArrayList<>();
        for (long bytes = 0; !group.waiting.isEmpty() && bytes < BYTES_PER_BATCH; ) {
            Letter letter = group.waiting.remove();
            bytes += letter.reference().size();
            MatchList matches = messages.matchesOf(queue, letter.reference());
            InboundMessage message = DeadLetter.of(
                    queue.definition(),
                    letter.reference().offset(),
                    letter.reference().failures(),
                    messages.read(letter.reference()),
                    matches,
                    letter.reason());
            if (message == null) {
                letter.removeFromQueue().accept(database.transaction());
                database.transaction().onFailure(() -> group.waiting.add(letter));
            } else {
                batch.addDeadLetter(message);
                if (matches != null) {
                    batch.keepWithLast(matches);
                }
                batch.commitWithLast(() -> {
                    if (!queue.isDeleted()) {
                        letter.removeFromQueue().accept(database.transaction());
                    }
                });
                sent.add(letter);
            }
        }
        group.isPublishing = true;
        group.publisher.add(batch, refusals -> commitPath.post(failure -> onRouted(group, sent, refusals)));
    }

    private void onRouted(Group group, List<Letter> sent, List<PublishBatch.Refusal> refusals) {
        group.isPublishing = false;
        refusals.forEach(refusal -> group.waiting.add(sent.get(refusal.event())));
        meters.dropped.add("dead_letter", sent.size() - refusals.size());
        group.retryAt = clock.nanoTime() + (refusals.isEmpty() ? 0 : RETRY_NANOS);
    }
}
