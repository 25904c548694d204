package io.sluice.broker.internal.queue;

/** A consumer's answer to an event. */
public enum Disposition {
    /** It has handled the event, which leaves the queue. */
    ACCEPTED,
    /** It could not. The event is delivered again, and in a group that counts as a failure. */
    FAILED
}
