package io.sluice.broker.internal.protocol;

import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a connection is to send, in order. A slot that is not ready keeps all behind it waiting. */
final class ResponseQueue {
    /** A slot, with a short message in it. */
    private static final int SLOT_BYTES = 160;

    /** A deque never shrinks, so one that has been longer than this is replaced when it is empty. */
    private static final int LONG_QUEUE = 128;

    private ArrayDeque<ResponseSlot> slots = new ArrayDeque<>(0);
    private boolean hasBeenLong;
    private long textBytes;
    private long frameBytes;
    private int borrowingFrames;
    private long borrowedBytes;

    ResponseSlot add(ResponseSlot slot) {
        slots.add(slot);
        hasBeenLong |= slots.size() > LONG_QUEUE;
        count(slot, 1);
        return slot;
    }

    /** Removes the first slot if it is ready. */
    @Nullable
    ResponseSlot pollReady() {
        ResponseSlot first = slots.peek();
        if (first == null || !first.isReady) {
            return null;
        }
        count(slots.remove(), -1);
        if (slots.isEmpty() && hasBeenLong) {
            clear();
        }
        return first;
    }

    @Nullable
    ResponseSlot first() {
        return slots.peek();
    }

    /** Moves the events that are ready ahead of all else, in their order. Says whether there were any. */
    boolean putEventsFirst() {
        List<ResponseSlot> events = slots.stream()
                .filter(slot -> slot.frame != null)
                .takeWhile(slot -> slot.content instanceof OutboundFrame)
                .toList();
        slots.removeAll(new HashSet<>(events));
        for (int i = events.size() - 1; i >= 0; i--) {
            slots.addFirst(events.get(i));
        }
        return !events.isEmpty();
    }

    void clear() {
        slots = new ArrayDeque<>(0);
        hasBeenLong = false;
        textBytes = 0;
        frameBytes = 0;
        borrowingFrames = 0;
    }

    boolean isEmpty() {
        return slots.isEmpty();
    }

    int size() {
        return slots.size();
    }

    long bytes() {
        return (long) SLOT_BYTES * slots.size() + textBytes + frameBytes;
    }

    /** The sum of {@link ResponseSlot#textBytes}. */
    long textBytes() {
        return textBytes;
    }

    /** What is encoded of the events that wait here. */
    long frameBytes() {
        return frameBytes;
    }

    /** As {@link OutboundFrame#borrowedBytes}. All the frames that borrow are of one batch. */
    long borrowedBytes() {
        return borrowingFrames == 0 ? 0 : borrowedBytes;
    }

    private void count(ResponseSlot slot, int sign) {
        textBytes += (long) sign * slot.textBytes;
        OutboundFrame frame = slot.frame;
        if (frame != null) {
            frameBytes += (long) sign * frame.encodedBytes();
            if (frame.borrowedBytes() > 0) {
                borrowingFrames += sign;
                borrowedBytes = frame.borrowedBytes();
            }
        }
    }
}
