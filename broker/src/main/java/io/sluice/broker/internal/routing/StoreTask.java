package io.sluice.broker.internal.routing;

import io.sluice.client.SluiceException;
import org.jspecify.annotations.Nullable;

/** Work for the store's thread, in two halves around a commit that it shares with the tasks beside it. */
public interface StoreTask {
    /** Adds to the current transaction. */
    default void prepare() {}

    /** Is told why the transaction was refused, or null if it was committed. */
    void complete(@Nullable SluiceException failure);

    /**
     * Whether it changes which events are kept. Such tasks share no commit with events, because a refused commit would
     * leave those events routed by filters that never took effect.
     */
    default boolean changesBindings() {
        return false;
    }

    /** About how many writes it makes. */
    default int cost() {
        return 2;
    }

    /** Whether it starts to send a new subscription the events that were stored before it. */
    default boolean startsReader() {
        return false;
    }

    /** A task that only runs a step, in order with the first halves of the other tasks. */
    static StoreTask preparing(Runnable step) {
        return new StoreTask() {
            @Override
            public void prepare() {
                step.run();
            }

            @Override
            public void complete(@Nullable SluiceException failure) {}
        };
    }
}
