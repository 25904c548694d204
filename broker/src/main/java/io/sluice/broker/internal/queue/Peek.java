package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.event.Events;
import io.sluice.broker.internal.queue.QueueAdmin.Peeked;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.store.MessageReference;
import io.sluice.broker.internal.store.MessageStore;
import io.sluice.broker.internal.store.StoredMessage;
import io.sluice.core.internal.read.EventBatch;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Collects a page of a queue's events, or of its dead letters. It reads on past those that the user may not see, so that
 * an empty page means the end. That may take many turns on the store's thread.
 */
final class Peek {
    private static final int MAX_BYTES = 1 << 20;

    private final MessageStore messages;
    private final User user;
    private final DurableQueue queue;
    private final @Nullable DurableQueue source;
    private final long end;
    private final int most;
    private final List<Peeked> found = new ArrayList<>();
    private long foundBytes;
    private long cursor;
    private boolean isComplete;

    /**
     * @param source the queue itself, or the history of dead letters, which is null if no event has ever died
     * @param end the first offset that is not looked at
     */
    Peek(
            MessageStore messages,
            User user,
            DurableQueue queue,
            @Nullable DurableQueue source,
            long from,
            long end,
            int most) {
        this.messages = messages;
        this.user = user;
        this.queue = queue;
        this.source = source;
        this.cursor = from;
        this.end = end;
        this.most = most;
    }

    List<Peeked> found() {
        return found;
    }

    boolean isComplete() {
        return isComplete;
    }

    /** Takes one turn on the store's thread, and returns itself. */
    Peek step() {
        isComplete = source == null || queue.isDeleted() || readFrom(source);
        return this;
    }

    /** Returns whether the page is complete. */
    private boolean readFrom(DurableQueue holder) {
        List<MessageReference> references = holder.references(messages, cursor, DeliveryScheduler.EVENTS_PER_TURN);
        long readBytes = 0;
        for (MessageReference reference : references) {
            if (reference.offset() >= end || isFull()) {
                return true;
            } else if (readBytes >= Selector.READ_BYTES_PER_TURN) {
                return false;
            }
            readBytes += reference.size();
            cursor = reference.offset() + 1;
            Peeked shown = holder.equals(queue) ? eventAt(reference) : letterAt(holder, reference);
            if (shown != null) {
                found.add(shown);
                foundBytes += reference.size();
            }
        }
        return references.size() < DeliveryScheduler.EVENTS_PER_TURN || isFull();
    }

    private boolean isFull() {
        return found.size() >= most || foundBytes >= MAX_BYTES;
    }

    private @Nullable Peeked eventAt(MessageReference reference) {
        StoredMessage message = messages.read(reference);
        return Events.isReadableBy(user, message.events(), message.event())
                ? new Peeked(
                        reference,
                        message.events(),
                        message.event(),
                        queue.definition().attributes().hasManyBindings() ? null : messages.matchesOf(queue, reference),
                        reference.failures(),
                        null)
                : null;
    }

    private @Nullable Peeked letterAt(DurableQueue history, MessageReference reference) {
        DeadLetter.Letter letter = DeadLetter.readFor(queue.definition(), user, messages.read(reference));
        if (letter == null) {
            return null;
        }
        EventBatch events = new EventBatch();
        letter.original().addTo(events);
        return new Peeked(
                reference, events, 0, messages.matchesOf(history, reference), letter.tries(), letter.reason());
    }
}
