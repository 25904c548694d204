package io.sluice.broker.internal.protocol.stomp;

import io.sluice.broker.internal.event.InboundMessage;
import io.sluice.broker.internal.limits.Footprint;
import io.sluice.broker.internal.limits.Limits;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.MalformedFrameException;
import io.sluice.core.internal.read.EventBatch;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A STOMP connection's open transactions. */
final class Transactions {
    private static final int MAX_OPEN = 64;

    /** What a frame counts for against the limit, beside its event. */
    private static final int FRAME_BYTES = 128;

    /** The heap of a header that its event's size leaves out. */
    private static final int HEADER_BYTES = 48;

    static final class Transaction {
        final List<InboundMessage> messages = new ArrayList<>();
        final Set<String> queues = new HashSet<>();
        final List<StompSubscriptions.Answer> answers = new ArrayList<>();
        private long bytes;
        private long headerBytes;

        long heapBytes() {
            return bytes + headerBytes;
        }

        EventBatch events() {
            return InboundMessage.batchOf(messages);
        }
    }

    private final Map<String, Transaction> open = new HashMap<>();
    private final long maxBytes;
    private long bytes;
    private long headerBytes;

    Transactions(Limits limits) {
        this.maxBytes = 2L * limits.maxFrameBytes();
    }

    void begin(Frame frame) {
        String name = frame.required("transaction");
        if (open.size() == MAX_OPEN || open.putIfAbsent(name, new Transaction()) != null) {
            throw new MalformedFrameException("that transaction has already begun, or " + MAX_OPEN + " are open");
        }
        count(of(frame), name.length());
    }

    void add(Frame frame, InboundMessage message, Destination destination) {
        Transaction transaction = of(frame);
        count(transaction, message.size());
        long more = (long) HEADER_BYTES * frame.headers.size();
        transaction.messages.add(message);
        if (destination.isQueue() && transaction.queues.add(destination.name())) {
            more += HEADER_BYTES + Footprint.bytesOf(destination.name());
        }
        transaction.headerBytes += more;
        headerBytes += more;
    }

    void add(Frame frame, StompSubscriptions.Answer answer) {
        Transaction transaction = of(frame);
        count(transaction, 0);
        transaction.answers.add(answer);
    }

    Transaction close(Frame frame) {
        Transaction transaction = of(frame);
        open.remove(frame.required("transaction"));
        bytes -= transaction.bytes;
        headerBytes -= transaction.headerBytes;
        return transaction;
    }

    void clear() {
        open.clear();
    }

    long heapBytes() {
        return bytes + headerBytes;
    }

    private Transaction of(Frame frame) {
        Transaction transaction = open.get(frame.required("transaction"));
        if (transaction == null) {
            throw new MalformedFrameException("no transaction of that name has begun");
        }
        return transaction;
    }

    private void count(Transaction transaction, long more) {
        transaction.bytes += more + FRAME_BYTES;
        bytes += more + FRAME_BYTES;
        if (bytes > maxBytes) {
            throw new SluiceException(
                    Code.TOO_LARGE,
                    false,
                    "the open transactions hold more than " + maxBytes + " bytes, which is twice max-frame");
        }
    }
}
