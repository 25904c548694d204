package io.sluice.stream;

/** The bounded entrance of a running stage, which any thread may call. */
interface Inlet<T> extends Outlet<T> {
    /** As {@link RunningPipeline#offer}. */
    boolean offer(T item, Runnable whenRoom);
}
