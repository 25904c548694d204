package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.delivery.Outbox;
import io.sluice.broker.internal.store.FanOutJournal;
import java.util.ArrayDeque;

/** Works off the {@link FanOutJournal}, and holds the publishers that fill it faster than that. */
public final class FanOutWriter implements Chore {
    /** Beyond this many references in the journal, a publisher that adds more waits until they have been written. */
    private static final long MAX_BACKLOG = 16_384;

    /** A held publisher, and the value of {@link #written} at which its references are done. */
    private record Hold(Outbox.Publisher publisher, long until) {}

    private final FanOutJournal journal;
    private final QueueRegistry registry;
    private final DeliveryScheduler scheduler;
    private final ArrayDeque<Hold> holds = new ArrayDeque<>();
    private long written;

    public FanOutWriter(FanOutJournal journal, QueueRegistry registry, DeliveryScheduler scheduler) {
        this.journal = journal;
        this.registry = registry;
        this.scheduler = scheduler;
    }

    void load() {
        journal.load(registry::get);
    }

    /** Is told of a commit in which the publisher added to the journal. */
    void onCommitted(Outbox.Publisher publisher) {
        if (journal.backlog() > MAX_BACKLOG) {
            publisher.hold();
            holds.add(new Hold(publisher, written + journal.backlog()));
        }
    }

    /** For when the store cannot be written: the publishers should be refused, and not kept waiting. */
    void releasePublishers() {
        while (!holds.isEmpty()) {
            holds.remove().publisher().release();
        }
    }

    @Override
    public boolean step() {
        long before = journal.backlog();
        if (before > 0) {
            journal.writeNext(registry::get, queue -> {
                queue.wakeReader();
                if (queue.dispatcher != null) {
                    scheduler.wake(queue.dispatcher);
                }
            });
            written += before - journal.backlog();
        }
        while (!holds.isEmpty() && holds.element().until() <= written) {
            holds.remove().publisher().release();
        }
        return before > 0;
    }
}
