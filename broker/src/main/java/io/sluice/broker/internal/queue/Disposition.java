package io.sluice.broker.internal.queue;

/** A consumer's answer to an event. */
public enum Disposition {
    /** It has handled the event, which leaves the queue. */
    ACCEPTED,

    /** It could not. That counts as a failure, and the event is delivered again after its back-off. */
    FAILED,

    /** It has not looked at the event, which goes back as it was. */
    RELEASED,

    /** Nobody could handle the event, which becomes a dead letter at once. */
    DISCARDED,

    /** It needs more time. Its ack timeout starts again. */
    IN_PROGRESS
}
