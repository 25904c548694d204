package io.sluice.stream;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.IntSupplier;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Passes results on in ticket order. A worker that is ahead leaves its last result here and moves on; one with more
 * results than that waits for its turn, so memory stays bounded however much a stage emits.
 */
final class OrderedCollector<T> implements Collector<T> {
    private record Done<T>(@Nullable T last) {}

    private final ReentrantLock lock = new ReentrantLock();
    private final Condition advanced = lock.newCondition();
    private final Map<Long, Done<T>> leftForLater = new HashMap<>();
    private final IntSupplier workers;
    private final Emitter<T> out;
    private final LongConsumer afterTicket;
    private final ThreadScope scope;

    /** The ticket whose results may pass now. Only the thread that works for it touches {@code out}. */
    private long turn;

    OrderedCollector(IntSupplier workers, Emitter<T> out, LongConsumer afterTicket, ThreadScope scope) {
        this.workers = workers;
        this.out = out;
        this.afterTicket = afterTicket;
        this.scope = scope;
    }

    @Override
    public void emit(long ticket, T result) {
        lock.lock();
        try {
            while (ticket != turn) {
                scope.await(advanced);
            }
        } finally {
            lock.unlock();
        }
        out.emit(result);
    }

    @Override
    public void complete(long ticket, @Nullable T last) {
        Done<T> done = new Done<>(last);
        if (leaveForLater(ticket, done)) {
            return;
        }
        for (long passing = ticket; done != null; done = advance(), passing++) {
            scope.throwIfFailed();
            T result = done.last();
            if (result != null) {
                out.emit(result);
            }
            afterTicket.accept(passing);
        }
    }

    private boolean leaveForLater(long ticket, Done<T> done) {
        lock.lock();
        try {
            while (ticket - turn >= (long) workers.getAsInt() * Dispatcher.QUEUED_PER_WORKER) {
                scope.await(advanced);
            }
            if (ticket == turn) {
                return false;
            }
            leftForLater.put(ticket, done);
            return true;
        } finally {
            lock.unlock();
        }
    }

    /** Moves to the next ticket, and returns what its worker left here, if it has finished. */
    private @Nullable Done<T> advance() {
        lock.lock();
        try {
            turn++;
            advanced.signalAll();
            return leftForLater.remove(turn);
        } finally {
            lock.unlock();
        }
    }
}
