package io.sluice.broker.internal.protocol.sluice;

import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.metrics.Meters;
import io.sluice.broker.internal.queue.Disposition;
import io.sluice.broker.internal.queue.QueueConsumer;
import io.sluice.broker.internal.queue.Settlement;
import io.sluice.broker.internal.session.ClientSession;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.EventLayout;
import io.sluice.client.internal.FrameReader;
import io.sluice.client.internal.FrameWriter;
import io.sluice.client.internal.Wire;
import io.sluice.core.internal.read.EventBatch;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Takes a connection's STEP frames, and keeps their answers until those can be written. */
final class Steps {
    // Steps take no credit, so reading pauses beyond these.
    private static final long MAX_WAITING_BYTES = 2 << 20;
    private static final int MAX_UNSENT_ANSWER_BYTES = 64 << 10;

    /** A step cannot be taken in parts, so it has no more headers than one part of a PUBLISH. */
    private static final int MAX_HEADERS = PublishWindow.MAX_HEADERS_PER_PART;

    private final ClientSession session;
    private final Meters meters;
    private final int maxEventBytes;
    private final Runnable onAnswer;

    /** Null while there are none. */
    private @Nullable FrameWriter answers;

    private long waitingBytes;

    Steps(ClientSession session, Limits limits, Meters meters, Runnable onAnswer) {
        this.session = session;
        this.meters = meters;
        this.maxEventBytes = limits.maxEventBytes();
        this.onAnswer = onAnswer;
    }

    void take(FrameReader frame) {
        int id = frame.varint();
        QueueConsumer consumer = session.consumer(frame.varint());
        long offset = frame.varlong();
        int bytes = frame.array().length;
        EventBatch results = new EventBatch(frame.array(), bytes, 1);
        SluiceException fault = readResults(frame, results);
        fault = fault != null || results.size() == 0 ? fault : session.rateRefusal(results.size());
        if (fault != null) {
            meters.refused.add(fault);
            answer(id, fault);
        } else if (consumer == null) {
            answer(
                    id,
                    new SluiceException(
                            Code.CONFLICT, false, "the step's subscription has ended, or is not to a queue"));
        } else {
            waitingBytes += bytes;
            session.acceptAndPublish(
                    List.of(new Settlement(consumer, offset, Disposition.ACCEPTED)), results, refusal -> {
                        waitingBytes -= bytes;
                        answer(id, refusal);
                    });
        }
    }

    /** Whether so many steps wait for the store that the connection should read no more for now. */
    boolean isCongested() {
        return waitingBytes > MAX_WAITING_BYTES;
    }

    /** Whether the connection should read no more until the client has read its answers. */
    boolean hasTooManyUnsent() {
        return unsentBytes() > MAX_UNSENT_ANSWER_BYTES;
    }

    int unsentBytes() {
        return answers == null ? 0 : answers.size();
    }

    void writeAnswers(FrameWriter out) {
        if (answers != null) {
            out.append(answers);
            answers = null;
        }
    }

    /** Returns why the results cannot be published, or null. The whole frame is checked even then. */
    private @Nullable SluiceException readResults(FrameReader frame, EventBatch results) {
        EventLayout layout = PublishWindow.LAYOUT.get();
        SluiceException fault = null;
        long headers = 0;
        for (int count = 0; frame.hasMore(); count++) {
            if (count == Wire.MAX_EVENTS_PER_FRAME) {
                throw frame.malformed("it has more than " + Wire.MAX_EVENTS_PER_FRAME + " events");
            }
            layout.read(frame);
            headers += layout.headerCount;
            if (fault == null) {
                fault = PublishWindow.faultOf(layout, frame, maxEventBytes, session.user());
            }
            if (fault == null && headers > MAX_HEADERS) {
                fault = new SluiceException(
                        Code.TOO_LARGE, false, "a step's results have at most " + MAX_HEADERS + " headers in all");
            }
            if (fault == null) {
                PublishWindow.addEvent(layout, results, 0);
            }
        }
        return fault;
    }

    private void answer(int id, @Nullable SluiceException refusal) {
        if (answers == null) {
            answers = new FrameWriter();
            onAnswer.run();
        }
        answers.begin(Wire.STEPPED).varint(id);
        (refusal == null ? answers : answers.failure(refusal)).end();
    }
}
