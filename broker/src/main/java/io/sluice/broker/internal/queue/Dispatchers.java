package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.metrics.Meters;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.store.Database;
import io.sluice.broker.internal.store.MessageStore;

/** Gives a queue its dispatcher when the first consumer comes. */
public final class Dispatchers {
    private final Database database;
    private final MessageStore messages;
    private final DeliveryScheduler scheduler;
    private final DeadLetterPublisher deadLetters;
    private final InFlightMemory memory;
    private final QueuePolicy policy;
    private final Meters meters;
    private final Clock clock;

    public Dispatchers(
            Database database,
            MessageStore messages,
            DeliveryScheduler scheduler,
            DeadLetterPublisher deadLetters,
            QueuePolicy policy,
            Limits limits,
            Meters meters,
            Clock clock) {
        this.meters = meters;
        this.database = database;
        this.messages = messages;
        this.scheduler = scheduler;
        this.deadLetters = deadLetters;
        this.memory = new InFlightMemory(limits);
        this.policy = policy;
        this.clock = clock;
    }

    long inFlightBytes() {
        return memory.usedBytes();
    }

    QueueDispatcher of(DurableQueue queue) {
        if (queue.dispatcher == null) {
            InFlightTable table = new InFlightTable(queue, database, messages, memory);
            queue.dispatcher =
                    new QueueDispatcher(queue, table, messages, scheduler, deadLetters, memory, policy, meters, clock);
        }
        return queue.dispatcher;
    }
}
