package io.sluice.broker.internal.protocol.sluice;

import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.metrics.Meters;
import io.sluice.broker.internal.routing.PublishBatch;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.session.ClientSession;
import io.sluice.client.SluiceException;
import io.sluice.client.internal.EventLayout;
import io.sluice.client.internal.FrameReader;
import io.sluice.client.internal.FrameWriter;
import io.sluice.client.internal.MalformedFrameException;
import io.sluice.client.internal.Wire;
import io.sluice.core.internal.read.EventBatch;
import java.util.ArrayDeque;
import java.util.Objects;

/** Takes a connection's PUBLISH frames against its credit, and keeps their answers until those can be written. */
final class PublishWindow {
    static final int CREDIT_BYTES = 1 << 20;

    /** Every refusal costs far more memory than its event did, so a client is cut off before they pile up. */
    private static final int MAX_UNSENT_REFUSALS = 1 << 16;

    private record Refusal(long sequence, SluiceException cause) {}

    private final ClientSession session;
    private final Meters meters;
    private final int maxEventBytes;
    private final EventLayout layout = new EventLayout();

    /** Of events that were refused as they were read. */
    private final ArrayDeque<Refusal> refusals = new ArrayDeque<>(0);

    /** Of events that were refused as they were routed. Credit alone bounds these. */
    private final ArrayDeque<Refusal> lateRefusals = new ArrayDeque<>(0);

    private long credit = CREDIT_BYTES;
    private long takenSequence;
    private long routedSequence;
    private long creditToReturn;

    PublishWindow(ClientSession session, Limits limits, Meters meters) {
        this.session = session;
        this.meters = meters;
        this.maxEventBytes = limits.maxEventBytes();
    }

    void take(FrameReader frame) {
        if (credit <= 0) {
            throw new MalformedFrameException("a PUBLISH came with no credit left; wait for an ACK");
        }
        long first = frame.varlong();
        if (first <= takenSequence || first > Long.MAX_VALUE - Wire.MAX_EVENTS_PER_FRAME || !frame.hasMore()) {
            throw frame.malformed("it must have an event, and a sequence number above " + takenSequence);
        }
        int bytes = frame.array().length;
        long[] last = {0};
        session.publishFrame(frame.array(), (batch, base) -> takeEvents(frame, first, batch, base), refused -> {
            refused.forEach(each -> lateRefusals.add(new Refusal(each.sequence(), each.cause())));
            routedSequence = last[0];
            creditToReturn += bytes;
        });
        last[0] = takenSequence;
        credit -= bytes;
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

    private void takeEvents(FrameReader frame, long first, PublishBatch batch, int base) {
        User user = session.user();
        for (long sequence = first; frame.hasMore(); sequence++) {
            if (sequence - first == Wire.MAX_EVENTS_PER_FRAME) {
                throw frame.malformed("it has more than " + Wire.MAX_EVENTS_PER_FRAME + " events");
            }
            layout.read(frame);
            SluiceException fault = layout.fault(frame.array(), maxEventBytes);
            fault = fault != null ? fault : user.refusalToPublish(frame.array(), layout.topicAt, layout.topicLength);
            if (fault == null) {
                addEvent(batch.events(), base);
                batch.numberLast(sequence);
            } else {
                refuse(sequence, fault);
            }
            takenSequence = sequence;
        }
    }

    /** Adds the event that the layout has just read. */
    private void addEvent(EventBatch events, int base) {
        int[] headers = layout.headers;
        for (int i = 0; i < 4 * layout.headerCount; i += 4) {
            events.addHeader(base + headers[i], headers[i + 1], base + headers[i + 2], headers[i + 3]);
        }
        events.add(base + layout.topicAt, layout.topicLength, base + layout.bodyAt, layout.bodyLength, layout.row);
    }

    private void refuse(long sequence, SluiceException fault) {
        meters.refused.add(fault);
        if (refusals.size() == MAX_UNSENT_REFUSALS) {
            throw new MalformedFrameException(
                    fault.code(),
                    "more than " + MAX_UNSENT_REFUSALS + " events in flight were refused, the last because "
                            + fault.getMessage());
        }
        boolean isRepeat =
                !refusals.isEmpty() && Objects.equals(refusals.getLast().cause().getMessage(), fault.getMessage());
        refusals.add(new Refusal(sequence, isRepeat ? refusals.getLast().cause() : fault));
    }

    private void writeRefusals(ArrayDeque<Refusal> due, FrameWriter out) {
        while (!due.isEmpty() && due.element().sequence() <= routedSequence) {
            Refusal refusal = due.remove();
            out.begin(Wire.REFUSED)
                    .varint(refusal.sequence())
                    .failure(refusal.cause())
                    .end();
        }
    }
}
