package io.sluice.broker.internal.durable;

import io.sluice.broker.internal.delivery.Extras;
import io.sluice.broker.internal.store.Notes;
import io.sluice.broker.internal.store.Producer;
import io.sluice.client.SluiceException;
import io.sluice.core.internal.read.EventBatch;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** A batch of one publisher's events on its way through the broker, and what became of them. */
public final class Publication {
    public record Refusal(long sequence, SluiceException cause) {}

    public final EventBatch events;
    public final long readNanos = System.nanoTime();

    /** In the order of the events. It is complete once they have been routed. */
    public final List<Refusal> refusals = new ArrayList<>(0);

    final @Nullable Producer producer;
    boolean isDeadLetters;

    /** Whether a refusal of one event refuses all. */
    public boolean isAllOrNothing;

    /** Whether it has work for the keeper even if no backlog's filter matches. */
    boolean needsKeeper;

    /** By event. */
    final Map<Integer, Notes.Note> notes = new HashMap<>(0);

    /** Null while the events' numbers are consecutive. */
    private long @Nullable [] sequences;

    private long firstSequence;

    /** With a producer, the events that it has sent before are dropped. */
    public Publication(EventBatch events, @Nullable Producer producer) {
        this.events = events;
        this.producer = producer;
    }

    /** Gives the batch's last event the number by which its publisher knows it. Numbers ascend. */
    public void numberLast(long sequence) {
        int event = events.size() - 1;
        needsKeeper |= Extras.isRetained(events, event);
        if (event == 0) {
            firstSequence = sequence;
        }
        if (sequences == null && sequence != firstSequence + event) {
            sequences = LongStream.range(firstSequence, firstSequence + event).toArray();
        }
        if (sequences != null) {
            sequences = event < sequences.length ? sequences : Arrays.copyOf(sequences, 2 * event + 1);
            sequences[event] = sequence;
        }
    }

    /** Stores a note in the commit that takes the batch's last event. */
    public void noteWithLast(Notes.Note note) {
        notes.put(events.size() - 1, note);
        needsKeeper = true;
    }

    long sequence(int event) {
        return sequences == null ? firstSequence + event : sequences[event];
    }
}
