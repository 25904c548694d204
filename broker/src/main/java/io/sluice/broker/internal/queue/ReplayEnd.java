package io.sluice.broker.internal.queue;

/** Where a replay stops, in place of going on with live events. The event at an offset or a time is included. */
public sealed interface ReplayEnd {
    /** With the last event that was stored before the subscription took effect. */
    record Now() implements ReplayEnd {}

    record AtOffset(long offset) implements ReplayEnd {}

    record AtTime(long millis) implements ReplayEnd {}
}
