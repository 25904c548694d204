package io.sluice.stream;

import java.util.function.BinaryOperator;
import org.jspecify.annotations.Nullable;

/** Folds the answers of all workers to one broadcast item, which arrive here in ticket order. */
final class Reduction<T> implements Emitter<T> {
    private final BinaryOperator<T> reducer;
    private final int workers;
    private final Emitter<T> out;
    private @Nullable T sum;

    Reduction(BinaryOperator<T> reducer, int workers, Emitter<T> out) {
        this.reducer = reducer;
        this.workers = workers;
        this.out = out;
    }

    @Override
    public void emit(T answer) {
        sum = sum == null ? answer : reducer.apply(sum, answer);
    }

    void afterTicket(long ticket) {
        T result = sum;
        if (result != null && (ticket + 1) % workers == 0) {
            sum = null;
            out.emit(result);
        }
    }
}
