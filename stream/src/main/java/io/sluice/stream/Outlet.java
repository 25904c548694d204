package io.sluice.stream;

/** Takes a stream's items, then its end. */
interface Outlet<T> extends Emitter<T> {
    void end();
}
