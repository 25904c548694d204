package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.event.Events;
import io.sluice.broker.internal.event.InboundMessage;
import io.sluice.broker.internal.event.MessageProperties;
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
import io.sluice.broker.internal.store.StoredMessage;
import io.sluice.broker.internal.store.Transaction;
import io.sluice.client.internal.Wire;
import io.sluice.core.Event;
import io.sluice.core.internal.read.EventBatch;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Publishes the events that groups have given up on, to {@code dead-letter/GROUP}. An event leaves its group in the
 * commit that stores its letter, so a crash neither loses nor repeats it. A letter that is refused is tried again.
 */
public final class DeadLetterPublisher implements Chore {
    private static final String ORIGINAL_TOPIC = "sluice-topic";
    private static final String ORIGINAL_OFFSET = "sluice-offset";
    private static final int BYTES_PER_BATCH = 1 << 20;
    private static final long RETRY_NANOS = TimeUnit.SECONDS.toNanos(1);

    private record Letter(MessageReference reference, Consumer<Transaction> removeFromQueue) {}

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
    void add(DurableQueue queue, MessageReference reference, Consumer<Transaction> removeFromQueue) {
        groups.computeIfAbsent(queue, unused -> new Group(router.newQueue(), clock.nanoTime()))
                .waiting
                .add(new Letter(reference, removeFromQueue));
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
        PublishBatch batch = router.newBatch(new EventBatch(), PublishBatch.Kind.DEAD_LETTERS, null);
        List<Letter> sent = new ArrayList<>();
        for (long bytes = 0; !group.waiting.isEmpty() && bytes < BYTES_PER_BATCH; ) {
            Letter letter = group.waiting.remove();
            bytes += letter.reference().size();
            InboundMessage message = letterOf(queue, letter.reference());
            if (message == null) {
                letter.removeFromQueue().accept(database.transaction());
                database.transaction().onFailure(() -> group.waiting.add(letter));
            } else {
                batch.add(message);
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

    /** Null for an event that is a dead letter already. The history has it, and it would go round for ever. */
    private @Nullable InboundMessage letterOf(DurableQueue queue, MessageReference reference) {
        StoredMessage stored = messages.read(reference);
        Event event = Events.toEvent(stored.events(), stored.event());
        if (Retention.namesDeadLetters(event.topic()) && event.headers().containsKey(ORIGINAL_TOPIC)) {
            return null;
        }
        Map<String, String> headers = new LinkedHashMap<>(event.headers());
        if (headers.size() + 2 <= Wire.MAX_HEADERS) {
            headers.put(ORIGINAL_TOPIC, event.topic());
            headers.put(ORIGINAL_OFFSET, Long.toString(reference.offset()));
        }
        InboundMessage letter = new InboundMessage(
                Retention.DEAD_LETTER_TOPIC + "/" + queue.definition().name(),
                event.body(),
                event.format() == Event.Format.ROW);
        headers.forEach(letter::header);
        MessageProperties properties =
                MessageProperties.of(stored.events(), stored.event()).ofContent();
        // Beside a full set of headers there is no room for them.
        return properties.equals(MessageProperties.NONE) || headers.size() >= Wire.MAX_HEADERS
                ? letter
                : letter.properties(properties);
    }

    private void onRouted(Group group, List<Letter> sent, List<PublishBatch.Refusal> refusals) {
        group.isPublishing = false;
        refusals.forEach(refusal -> group.waiting.add(sent.get(refusal.event())));
        meters.dropped.add("dead_letter", sent.size() - refusals.size());
        group.retryAt = clock.nanoTime() + (refusals.isEmpty() ? 0 : RETRY_NANOS);
    }
}
