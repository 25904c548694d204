package io.sluice.bench.internal;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;

/** Another stream processor, found through {@link java.util.ServiceLoader}. */
public interface PeerProcessor {
    /** A job's result, and its time without the start of its process. */
    record Counted(long rows, long events, double seconds) {}

    String name();

    /**
     * Counts the events of each {@code symbol} in tumbling windows, by the field {@code at} in milliseconds since 1970.
     *
     * @param events a folder of JSON Lines files, each in time order
     * @param scratch an empty folder for its output
     */
    Counted count(Path events, Duration window, int threads, Path scratch) throws IOException;
}
