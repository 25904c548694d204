package io.sluice.stream.internal;

import io.sluice.stream.Emitter;
import java.io.IOException;
import java.util.function.Consumer;

/** Runs a farm's workers in other processes. The farm itself still schedules the items and collects the results. */
public interface Transport<I, O> {
    /** Starts the workers, and returns when they are ready. Whatever breaks the link later goes to {@code onFailure}. */
    Link<I, O> open(int workers, Consumer<Throwable> onFailure) throws IOException, InterruptedException;

    /** Running workers, each of which answers what it is sent in order. One thread sends to a worker, and one receives. */
    interface Link<I, O> extends AutoCloseable {
        /** Starts the worker with the next number, and returns when it is ready. */
        void addWorker() throws InterruptedException;

        void send(int worker, I item) throws InterruptedException;

        /** A link is used either with this or with {@link #send}, since the two need not keep their order. */
        void sendToAll(I item) throws InterruptedException;

        /** Has the worker finish its stage. All its items have been answered. */
        void sendEnd(int worker) throws InterruptedException;

        /** Passes on the worker's results for the oldest item, or the end, that it has not yet answered. */
        void receive(int worker, Emitter<O> results) throws InterruptedException;

        /** Leaves no worker behind, even if this thread is interrupted. */
        @Override
        void close();
    }
}
