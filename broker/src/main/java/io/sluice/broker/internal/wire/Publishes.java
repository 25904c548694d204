package io.sluice.broker.internal.wire;

import io.sluice.broker.internal.access.User;
import io.sluice.broker.internal.delivery.EventCodec;
import io.sluice.broker.internal.durable.Publication;
import io.sluice.broker.internal.hub.Hub;
import io.sluice.broker.internal.hub.Inbox;
import io.sluice.broker.internal.store.Producer;
import io.sluice.client.SluiceException;
import io.sluice.client.internal.EventLayout;
import io.sluice.client.internal.FrameReader;
import io.sluice.client.internal.FrameWriter;
import io.sluice.client.internal.MalformedFrameException;
import io.sluice.client.internal.Wire;
import io.sluice.core.internal.match.Job;
import io.sluice.core.internal.read.EventBatch;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Takes a connection's PUBLISH frames against its credit, and keeps their answers until those can be written. */
final class Publishes {
    static final int CREDIT_BYTES = 1 << 20;

    /** Small frames are joined up to this size while they wait, so that a job is worth its hand-over. */
    private static final int JOINED_BYTES = 32 << 10;

    /** Every refusal costs far more memory than its event did, so a client is cut off before they pile up. */
    private static final int MAX_UNSENT_REFUSALS = 1 << 16;

    /** What an event takes in memory beside its bytes. */
    private static final int EVENT_OVERHEAD_BYTES = 32;

    /** One job's worth of frames. */
    private static final class Taken {
        final Publication publication;
        final EventBatch events;
        long lastSequence;
        long creditBytes;
        long memoryBytes;

        Taken(EventBatch events, @Nullable Producer producer) {
            this.publication = new Publication(events, producer);
            this.events = events;
        }
    }

    private final Inbox inbox;
    private final Hub hub;
    private final Runnable onAnswers;
    private final EventLayout layout = new EventLayout();
    private final ArrayDeque<Publication.Refusal> refusals = new ArrayDeque<>(0);

    /** Those of the store, which come later than the others and are bounded by credit alone. */
    private final ArrayDeque<Publication.Refusal> lateRefusals = new ArrayDeque<>(0);

    private @Nullable Producer producer;
    private @Nullable Taken last;
    private @Nullable Job lastJob;
    private long credit = CREDIT_BYTES;
    private long takenSequence;
    private long routedSequence;
    private long creditToReturn;

    Publishes(Hub hub, Inbox inbox, Runnable onAnswers) {
        this.inbox = inbox;
        this.hub = hub;
        this.onAnswers = onAnswers;
    }

    void identify(UUID id) {
        producer = hub.keeper.producers.connect(id);
    }

    void disconnect() {
        if (producer != null) {
            hub.keeper.producers.disconnect(producer, takenSequence > 0);
            producer = null;
        }
    }

    /** Whether events have been taken and not yet routed. */
    boolean isWaiting() {
        return routedSequence < takenSequence;
    }

    void take(FrameReader frame, User user) {
        byte[] bytes = frame.array();
        if (credit <= 0) {
            throw new MalformedFrameException("a PUBLISH came with no credit left; wait for an ACK");
        }
        long first = frame.varlong();
        if (first <= takenSequence || first > Long.MAX_VALUE - Wire.MAX_EVENTS_PER_FRAME || !frame.hasMore()) {
            throw frame.malformed("it must have an event, and a sequence number above " + takenSequence);
        }
        Taken open = last != null
                        && lastJob != null
                        && inbox.endsWith(lastJob)
                        && last.events.usedBytes() + bytes.length <= JOINED_BYTES
                ? last
                : null;
        Taken taken = open != null
                ? open
                : enqueue(new Taken(new EventBatch(bytes, bytes.length, 1 + bytes.length / 128), producer));
        int base = open == null ? 0 : taken.events.append(bytes, 0, bytes.length);
        int eventsBefore = taken.events.size();
        try {
            takeEvents(frame, first, taken.publication, base, user);
        } catch (MalformedFrameException e) {
            taken.events.truncate(eventsBefore);
            throw e;
        }
        credit -= bytes.length;
        taken.lastSequence = takenSequence;
        taken.creditBytes += bytes.length;
        long memory = bytes.length + (long) EVENT_OVERHEAD_BYTES * (taken.events.size() - eventsBefore);
        taken.memoryBytes += memory;
        hub.intake.charge(memory);
    }

    private void takeEvents(FrameReader frame, long first, Publication publication, int base, User user) {
        for (long sequence = first; frame.hasMore(); sequence++) {
            if (sequence - first == Wire.MAX_EVENTS_PER_FRAME) {
                throw frame.malformed("it has more than " + Wire.MAX_EVENTS_PER_FRAME + " events");
            }
            layout.read(frame);
            SluiceException fault = layout.fault(frame.array(), hub.limits.maxEventBytes());
            takeEvent(
                    sequence,
                    fault != null ? fault : user.refusalToPublish(frame.array(), layout.topicAt, layout.topicLength),
                    publication,
                    base);
            takenSequence = sequence;
        }
    }

    /** Writes the refusals and the one ACK that are due. Credit counts from here, so a client that does not read runs out. */
    void writeAnswers(FrameWriter out) {
        if (creditToReturn > 0) {
            writeRefusals(refusals, out);
            writeRefusals(lateRefusals, out);
            out.begin(Wire.ACK).varint(routedSequence).varint(creditToReturn).end();
            credit += creditToReturn;
            creditToReturn = 0;
        }
    }

    private void writeRefusals(ArrayDeque<Publication.Refusal> due, FrameWriter out) {
        while (!due.isEmpty() && due.element().sequence() <= routedSequence) {
            Publication.Refusal refusal = due.remove();
            out.begin(Wire.REFUSED)
                    .varint(refusal.sequence())
                    .failure(refusal.cause())
                    .end();
        }
    }

    private void takeEvent(long sequence, @Nullable SluiceException fault, Publication publication, int base) {
        if (fault == null) {
            EventCodec.add(layout, publication.events, base);
            publication.numberLast(sequence);
            return;
        }
        hub.meters.refused.add(fault);
        if (refusals.size() < MAX_UNSENT_REFUSALS) {
            boolean repeated = !refusals.isEmpty()
                    && Objects.equals(refusals.getLast().cause().getMessage(), fault.getMessage());
            refusals.add(new Publication.Refusal(
                    sequence, repeated ? refusals.getLast().cause() : fault));
        } else {
            throw new MalformedFrameException(
                    fault.code(),
                    "more than " + MAX_UNSENT_REFUSALS + " events in flight were refused, the last because "
                            + fault.getMessage());
        }
    }

    private Taken enqueue(Taken taken) {
        last = taken;
        lastJob = inbox.add(taken.publication, () -> {
            hub.intake.charge(-taken.memoryBytes);
            lateRefusals.addAll(taken.publication.refusals);
            routedSequence = Math.max(routedSequence, taken.lastSequence);
            creditToReturn += taken.creditBytes;
            if (taken.equals(last)) {
                last = null;
                lastJob = null;
            }
            onAnswers.run();
        });
        return taken;
    }
}
