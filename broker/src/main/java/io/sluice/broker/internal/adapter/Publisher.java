package io.sluice.broker.internal.adapter;

import io.sluice.broker.internal.durable.Publication;
import io.sluice.broker.internal.hub.Connection;
import io.sluice.broker.internal.store.Notes;
import io.sluice.client.SluiceException;
import io.sluice.core.internal.match.Job;
import io.sluice.core.internal.read.EventBatch;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Gathers a connection's events into batches, and tells it what became of each. */
public final class Publisher {
    private static final int BATCH_BYTES = 32 << 10;
    private static final long MAX_WAITING_BYTES = 1 << 20;
    private static final int EVENT_OVERHEAD_BYTES = 32;

    private static final class Batch {
        final Publication publication = new Publication(new EventBatch(), null);
        final List<Outcome> outcomes = new ArrayList<>();
        long bytes;
    }

    private final Connection connection;
    private @Nullable Batch last;
    private @Nullable Job lastJob;
    private long waitingBytes;

    Publisher(Connection connection) {
        this.connection = connection;
    }

    /** Throws {@link SluiceException} unless the broker takes such an event from this connection. */
    public Draft check(Draft draft) {
        try {
            return draft.check(connection.hub.limits, connection.user());
        } catch (SluiceException refusal) {
            connection.hub.meters.refused.add(refusal);
            throw refusal;
        }
    }

    /** The draft has been checked. A note is stored in the same commit as the event, unless that is refused. */
    public void publish(Draft draft, Notes.@Nullable Note note, Outcome outcome) {
        connection.subscriptions.seal();
        Batch batch = last != null && lastJob != null && last.bytes < BATCH_BYTES && connection.inbox.endsWith(lastJob)
                ? last
                : open();
        add(batch, draft);
        batch.outcomes.add(outcome);
        if (note != null) {
            batch.publication.noteWithLast(note);
        }
    }

    /** The drafts have been checked. If one must be refused, all are. */
    public void publishTogether(List<Draft> drafts, Outcome outcome) {
        connection.subscriptions.seal();
        Batch batch = open();
        last = null;
        batch.publication.isAllOrNothing = true;
        drafts.forEach(draft -> add(batch, draft));
        batch.outcomes.add(outcome);
    }

    boolean isCongested() {
        return waitingBytes > MAX_WAITING_BYTES || (waitingBytes > 0 && connection.hub.intake.isFull());
    }

    private void add(Batch batch, Draft draft) {
        draft.addTo(batch.publication);
        long bytes = draft.size() + EVENT_OVERHEAD_BYTES;
        batch.bytes += bytes;
        waitingBytes += bytes;
        connection.hub.intake.charge(bytes);
    }

    private Batch open() {
        Batch batch = new Batch();
        last = batch;
        lastJob = connection.inbox.add(batch.publication, () -> onRouted(batch));
        return batch;
    }

    private void onRouted(Batch batch) {
        if (batch.equals(last)) {
            last = null;
            lastJob = null;
        }
        waitingBytes -= batch.bytes;
        connection.hub.intake.charge(-batch.bytes);
        List<Publication.Refusal> refusals = batch.publication.refusals;
        for (int event = 0, refused = 0; event < batch.outcomes.size(); event++) {
            boolean isRefused = refused < refusals.size()
                    && (batch.publication.isAllOrNothing
                            || refusals.get(refused).sequence() == event);
            batch.outcomes.get(event).accept(isRefused ? refusals.get(refused++).cause() : null);
        }
        connection.onItems();
    }
}
