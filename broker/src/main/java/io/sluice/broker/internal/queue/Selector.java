package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.event.MatchList;
import io.sluice.broker.internal.store.MessageReference;
import io.sluice.broker.internal.store.StoredMessage;
import io.sluice.client.SluiceException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Picks the stored events that a reader wants, a few at a time, on the store's thread. It may have to wait for other threads. */
interface Selector {
    /** So that a turn stays short. */
    int READ_BYTES_PER_TURN = 256 << 10;

    /** Receives the events that are picked. */
    interface Sink {
        boolean isFull();

        /** {@code matches} is null unless the selector reads through a filter set. */
        void accept(MessageReference reference, StoredMessage message, @Nullable MatchList matches);

        /** Is told of an event that is beyond the limits of matching. */
        void onRefused(MessageReference reference, SluiceException cause);
    }

    /** While this holds, {@link #select} must not be called. */
    boolean isWaiting();

    /** Returns how many of the references it got through. If it stops to wait, {@code wake} runs when the wait is over. */
    int select(List<MessageReference> references, Sink sink, Runnable wake);
}
