package io.sluice.stream;

/** A running farm's workers, wherever they are. */
interface Workers {
    /** Starts one more, beyond those that the farm began with. */
    void add(int worker);
}
