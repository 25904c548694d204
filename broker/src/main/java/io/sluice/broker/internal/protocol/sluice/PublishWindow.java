package io.sluice.broker.internal.protocol.sluice;

import io.sluice.broker.internal.limits.Footprint;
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
import java.util.Deque;
import java.util.LinkedList;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Takes a connection's PUBLISH frames against its credit, and keeps their answers until those can be written. */
@SuppressWarnings("JdkObsolete") // An ArrayDeque would keep the size of its longest burst.
final class PublishWindow {
    static final int CREDIT_BYTES = 1 << 20;

    /** Every refusal costs far more memory than its event did, so a client is cut off before they pile up. */
    private static final int MAX_UNSENT_REFUSALS = 1 << 16;

    /** A header takes up to twelve times its bytes in a batch, so a frame with more of them is taken in parts. */
    static final int MAX_HEADERS_PER_PART = 1 << 16;

    // The memory of a refusal, and of an exception without its message.
    private static final int REFUSAL_BYTES = 56;
    private static final int CAUSE_BYTES = 1024;

    private record Refusal(long sequence, SluiceException cause, int bytes) {}

    /** One for each network thread, since it grows with the headers of an event. */
    static final ThreadLocal<EventLayout> LAYOUT = ThreadLocal.withInitial(EventLayout::new);

    private final ClientSession session;
    private final Meters meters;
    private final int maxEventBytes;

    /** Of events that were refused as they were read. */
    private final Deque<Refusal> refusals = new LinkedList<>();

    /** Of events that were refused as they were routed. Credit alone bounds these. */
    private final Deque<Refusal> lateRefusals = new LinkedList<>();

    private long credit = CREDIT_BYTES;
    private long refusalBytes;
    private int partlyTakenBytes;
    private long firstInFrame;
    private long takenSequence;
    private long routedSequence;
    private long creditToReturn;

    PublishWindow(ClientSession session, Limits limits, Meters meters) {
        this.session = session;
        this.meters = meters;
        this.maxEventBytes = limits.maxEventBytes();
    }

    /** Returns false if it has taken only a part. It must then be given the same frame next. */
    boolean take(FrameReader frame) {
        int bytes = frame.array().length;
        if (partlyTakenBytes == 0) {
            begin(frame);
        }
        // The last sequence number of the frame, if this part ends it.
        long[] last = {0};
        session.publishFrame(frame.array(), (batch, base) -> takeEvents(frame, batch, base), refused -> {
            refused.forEach(each -> addRefusal(lateRefusals, each.sequence(), each.cause()));
            if (last[0] != 0) {
                routedSequence = last[0];
                creditToReturn += bytes;
            }
        });
        partlyTakenBytes = frame.hasMore() ? bytes : 0;
        last[0] = frame.hasMore() ? 0 : takenSequence;
        return !frame.hasMore();
    }

    /** The memory of the refusals that have not been written, and of a frame that has been taken in part. */
    long heldBytes() {
        return refusalBytes + partlyTakenBytes;
    }

    /**
     * Writes the refusals that are due, up to {@code chunkBytes}, and after the last of them one ACK. Credit counts from
     * here, so a client that does not read runs out.
     */
    void writeAnswers(FrameWriter out, int chunkBytes) {
        if (creditToReturn > 0
                && writeRefusals(refusals, out, chunkBytes)
                && writeRefusals(lateRefusals, out, chunkBytes)) {
            out.begin(Wire.ACK).varint(routedSequence).varint(creditToReturn).end();
            credit += creditToReturn;
            creditToReturn = 0;
        }
    }

    private void begin(FrameReader frame) {
        if (credit <= 0) {
            throw new MalformedFrameException("a PUBLISH came with no credit left; wait for an ACK");
        }
        long first = frame.varlong();
        if (first <= takenSequence || first > Long.MAX_VALUE - Wire.MAX_EVENTS_PER_FRAME || !frame.hasMore()) {
            throw frame.malformed("it must have an event, and a sequence number above " + takenSequence);
        }
        firstInFrame = first;
        takenSequence = first - 1;
        credit -= frame.array().length;
    }

    private void takeEvents(FrameReader frame, PublishBatch batch, int base) {
        User user = session.user();
        EventLayout layout = LAYOUT.get();
        for (int headers = 0; frame.hasMore() && headers < MAX_HEADERS_PER_PART; ) {
            long sequence = takenSequence + 1;
            if (sequence - firstInFrame == Wire.MAX_EVENTS_PER_FRAME) {
                throw frame.malformed("it has more than " + Wire.MAX_EVENTS_PER_FRAME + " events");
            }
            layout.read(frame);
            SluiceException fault = faultOf(layout, frame, maxEventBytes, user);
            fault = fault != null ? fault : session.rateRefusal(1);
            if (fault == null) {
                addEvent(layout, batch.events(), base);
                batch.numberLast(sequence);
                headers += layout.headerCount;
            } else {
                refuse(sequence, fault);
            }
            takenSequence = sequence;
        }
    }

    /** Why the broker does not take from that user the event that the layout has just read, or null if it does. */
    static @Nullable SluiceException faultOf(EventLayout layout, FrameReader frame, int maxEventBytes, User user) {
        SluiceException fault = layout.fault(frame.array(), maxEventBytes);
        return fault != null ? fault : user.refusalToPublish(frame.array(), layout.topicAt, layout.topicLength);
    }

    /** Adds the event that the layout has just read. */
    static void addEvent(EventLayout layout, EventBatch events, int base) {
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
        addRefusal(refusals, sequence, fault);
    }

    private void addRefusal(Deque<Refusal> due, long sequence, SluiceException cause) {
        boolean isRepeat =
                !due.isEmpty() && Objects.equals(due.getLast().cause().getMessage(), cause.getMessage());
        Refusal refusal = isRepeat
                ? new Refusal(sequence, due.getLast().cause(), REFUSAL_BYTES)
                : new Refusal(
                        sequence,
                        cause,
                        REFUSAL_BYTES + CAUSE_BYTES + (int) Footprint.bytesOf(String.valueOf(cause.getMessage())));
        due.add(refusal);
        refusalBytes += refusal.bytes();
    }

    /** Says whether it has written all that are due. */
    private boolean writeRefusals(Deque<Refusal> due, FrameWriter out, int chunkBytes) {
        while (!due.isEmpty() && due.element().sequence() <= routedSequence) {
            if (out.size() >= chunkBytes) {
                return false;
            }
            Refusal refusal = due.remove();
            refusalBytes -= refusal.bytes();
            out.begin(Wire.REFUSED)
                    .varint(refusal.sequence())
                    .failure(refusal.cause())
                    .end();
        }
        return true;
    }
}
