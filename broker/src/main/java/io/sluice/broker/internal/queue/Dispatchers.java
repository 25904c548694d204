package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.metrics.Meters;
import io.sluice.broker.internal.routing.CommitPath;
import io.sluice.broker.internal.routing.Router;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.store.Database;
import io.sluice.broker.internal.store.MessageStore;

/** Gives a queue its dispatcher when the first consumer comes. */
public final class Dispatchers {
    private final Router router;
    private final CommitPath commitPath;
    private final Database database;
    private final MessageStore messages;
    private final DeliveryScheduler scheduler;
    private final DeadLetterPublisher deadLetters;
    private final InFlightMemory memory;
    private final QueuePolicy policy;
    private final Meters meters;
    private final Clock clock;

    public Dispatchers(
            Router router,
            CommitPath commitPath,
            QueueRegistry registry,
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
        this.router = router;
        this.commitPath = commitPath;
        registry.onDefined(Dispatchers::onDefined);
    }

    long inFlightBytes() {
        return memory.usedBytes();
    }

    QueueDispatcher of(DurableQueue queue) {
        if (queue.dispatcher == null) {
            InFlightTable table = new InFlightTable(queue, database, messages, memory);
            queue.dispatcher = new QueueDispatcher(
                    queue,
                    table,
                    messages,
                    scheduler,
                    deadLetters,
                    memory,
                    policy,
                    meters,
                    clock,
                    () -> new Subqueues(
                            queue, memory, new BacklogScanner(queue, database, messages, router, commitPath), clock));
        }
        return queue.dispatcher;
    }

    private static void onDefined(DurableQueue queue) {
        if (!queue.isDeleted()) {
            return;
        }
        if (queue.subqueues != null) {
            queue.subqueues.close();
            queue.subqueues = null;
        }
        DurableQueue target = queue.target;
        if (target != null && target.subqueues != null) {
            target.subqueues.remove(queue);
        }
        if (target != null && target.dispatcher != null && queue.selectorUsers > 0 && !target.isDeleted()) {
            target.dispatcher.detachUsersOf(queue);
        }
    }
}
