package io.sluice.broker.internal.runtime;

/** The broker's only source of time. For any thread. */
public interface Clock {
    /** Never goes backwards, and means something only as a difference. Timeouts use it. */
    long nanoTime();

    /** The wall clock, which can jump either way. Only what is stored or shown uses it. */
    long currentTimeMillis();
}
