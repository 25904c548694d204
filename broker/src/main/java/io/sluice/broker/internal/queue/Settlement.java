package io.sluice.broker.internal.queue;

/** One consumer's answer to one event. */
public record Settlement(QueueConsumer consumer, long offset, Disposition disposition) {}
