package io.sluice.stream;

import org.jspecify.annotations.Nullable;

/** Passes results on as they come. */
final class UnorderedCollector<T> implements Collector<T> {
    private final Emitter<T> out;

    UnorderedCollector(Emitter<T> out) {
        this.out = out;
    }

    @Override
    public synchronized void emit(long ticket, T result) {
        out.emit(result);
    }

    @Override
    public void complete(long ticket, @Nullable T last) {
        if (last != null) {
            emit(ticket, last);
        }
    }
}
