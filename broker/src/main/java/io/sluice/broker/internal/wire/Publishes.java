package io.sluice.broker.internal.wire;

import io.sluice.broker.internal.hub.Inbox;
import io.sluice.broker.internal.hub.Limits;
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
import org.jspecify.annotations.Nullable;

/** Takes a connection's PUBLISH frames against its credit, and keeps their answers until those can be written. */
final class Publishes {
    static final int CREDIT_BYTES = 1 << 20;

    /** A PUBLISH frame's type and sequence number, rounded up. */
    private static final int FRAME_OVERHEAD_BYTES = 16;

    /** Small frames are joined up to this size while they wait, so that a job is worth its hand-over. */
    private static final int JOINED_BYTES = 32 << 10;

    /** Every refusal costs far more memory than its event did, so a client is cut off before they pile up. */
    private static final int MAX_UNSENT_REFUSALS = 1 << 16;

    private record Refusal(long sequence, SluiceException cause) {}

    /** One job's worth of frames. */
    private static final class Taken {
        final EventBatch events;
        long lastSequence;
        long creditBytes;

        Taken(EventBatch events) {
            this.events = events;
        }
    }

    private final Inbox inbox;
    private final Limits limits;
    private final Runnable onAnswers;
    private final EventLayout layout = new EventLayout();
    private final ArrayDeque<Refusal> refusals = new ArrayDeque<>(0);
    private @Nullable Taken last;
    private @Nullable Job lastJob;
    private long credit = CREDIT_BYTES;
    private long takenSequence;
    private long routedSequence;
    private long creditToReturn;

    Publishes(Inbox inbox, Limits limits, Runnable onAnswers) {
        this.inbox = inbox;
        this.limits = limits;
        this.onAnswers = onAnswers;
    }

    int maxEventBytes() {
        return limits.maxFrameBytes() - FRAME_OVERHEAD_BYTES;
    }

    void take(FrameReader frame) {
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
        Taken taken =
                open != null ? open : enqueue(new Taken(new EventBatch(bytes, bytes.length, 1 + bytes.length / 128)));
        int base = open == null ? 0 : taken.events.append(bytes, 0, bytes.length);
        int eventsBefore = taken.events.size();
        try {
            takeEvents(frame, first, taken.events, base);
        } catch (MalformedFrameException e) {
            taken.events.truncate(eventsBefore);
            throw e;
        }
        credit -= bytes.length;
        taken.lastSequence = takenSequence;
        taken.creditBytes += bytes.length;
    }

    private void takeEvents(FrameReader frame, long first, EventBatch events, int base) {
        for (long sequence = first; frame.hasMore(); sequence++) {
            if (sequence - first == Wire.MAX_EVENTS_PER_FRAME) {
                throw frame.malformed("it has more than " + Wire.MAX_EVENTS_PER_FRAME + " events");
            }
            layout.read(frame);
            takeEvent(sequence, layout.fault(frame.array(), maxEventBytes()), events, base);
            takenSequence = sequence;
        }
    }

    /** Writes the refusals and the one ACK that are due. Credit counts from here, so a client that does not read runs out. */
    void writeAnswers(FrameWriter out) {
        if (creditToReturn > 0) {
            while (!refusals.isEmpty() && refusals.element().sequence() <= routedSequence) {
                Refusal refusal = refusals.remove();
                out.begin(Wire.REFUSED)
                        .varint(refusal.sequence())
                        .failure(refusal.cause())
                        .end();
            }
            out.begin(Wire.ACK).varint(routedSequence).varint(creditToReturn).end();
            credit += creditToReturn;
            creditToReturn = 0;
        }
    }

    private void takeEvent(long sequence, @Nullable SluiceException fault, EventBatch events, int base) {
        if (fault == null) {
            int[] headers = layout.headers;
            for (int i = 0; i < 4 * layout.headerCount; i += 4) {
                events.addHeader(base + headers[i], headers[i + 1], base + headers[i + 2], headers[i + 3]);
            }
            events.add(base + layout.topicAt, layout.topicLength, base + layout.bodyAt, layout.bodyLength, layout.row);
        } else if (refusals.size() < MAX_UNSENT_REFUSALS) {
            boolean repeated = !refusals.isEmpty()
                    && Objects.equals(refusals.getLast().cause().getMessage(), fault.getMessage());
            refusals.add(new Refusal(sequence, repeated ? refusals.getLast().cause() : fault));
        } else {
            throw new MalformedFrameException(
                    fault.code(),
                    "more than " + MAX_UNSENT_REFUSALS + " events in flight were refused, the last because "
                            + fault.getMessage());
        }
    }

    private Taken enqueue(Taken taken) {
        last = taken;
        lastJob = inbox.add(taken.events, () -> {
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
