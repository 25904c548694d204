package io.sluice.broker.internal.queue;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.event.InboundMessage;
import io.sluice.broker.internal.event.MatchList;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.security.UserLimit;
import io.sluice.broker.internal.store.Database;
import io.sluice.broker.internal.store.MessageReference;
import io.sluice.broker.internal.store.MessageStore;
import io.sluice.broker.internal.store.Offsets;
import io.sluice.broker.internal.store.Transaction;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.core.internal.read.EventBatch;
import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Purges, redrives and bridges' acknowledgements, which may take many commits. They take turns, a step at a time. */
public final class QueueJobs implements Chore {
    private static final int PURGED_PER_STEP = 4096;

    /** Its result is the number of events that it has dealt with. */
    abstract static class Job {
        final DurableQueue queue;
        final CompletableFuture<Long> result = new CompletableFuture<>();

        /** Events from this offset on came after the request, and are not touched. */
        final long end;

        long count;

        Job(DurableQueue queue, long end) {
            this.queue = queue;
            this.end = end;
        }

        /** Adds to the current transaction, and returns whether the job is done. Throws {@link SluiceException} if it must stop. */
        abstract boolean step();
    }

    private final Database database;
    private final Offsets offsets;
    private final MessageStore messages;
    private final Retention retention;
    private final Dispatchers dispatchers;
    private final DeliveryScheduler scheduler;
    private final QueueTrimmer trimmer;
    private final DeadLetterCounts counts;
    private final QueuePolicy policy;
    private final ArrayDeque<Job> jobs = new ArrayDeque<>();

    public QueueJobs(
            Database database,
            Offsets offsets,
            MessageStore messages,
            Retention retention,
            Dispatchers dispatchers,
            DeliveryScheduler scheduler,
            QueueTrimmer trimmer,
            DeadLetterCounts counts,
            QueuePolicy policy) {
        this.database = database;
        this.offsets = offsets;
        this.messages = messages;
        this.retention = retention;
        this.dispatchers = dispatchers;
        this.scheduler = scheduler;
        this.trimmer = trimmer;
        this.counts = counts;
        this.policy = policy;
    }

    Job purge(DurableQueue queue) {
        return start(new Purge(queue));
    }

    /** Removes the oldest events for as long as they pass the test. */
    Job acknowledge(DurableQueue queue, Predicate<MessageReference> isDelivered) {
        return start(new Job(queue, offsets.next()) {
            @Override
            boolean step() {
                QueueDispatcher dispatcher = dispatchers.of(queue);
                for (int i = 0; i <= PURGED_PER_STEP; i++, count++) {
                    MessageReference oldest = dispatcher.oldestWaiting();
                    if (oldest == null || !isDelivered.test(oldest) || !dispatcher.release(oldest.offset())) {
                        return true;
                    }
                }
                return false;
            }
        });
    }

    Job redrive(DurableQueue queue, User user) {
        return start(new Redrive(queue, user));
    }

    @Override
    public boolean step() {
        Job job = jobs.poll();
        if (job == null) {
            return false;
        }
        Transaction transaction = database.transaction();
        transaction.onFailure(() -> job.result.completeExceptionally(requireNonNull(database.refusalToWrite())));
        try {
            if (job.queue.isDeleted()) {
                throw new SluiceException(Code.NOT_FOUND, false, "the queue has been deleted");
            }
            if (job.step()) {
                transaction.sync();
                transaction.afterCommit(() -> job.result.complete(job.count));
            } else {
                transaction.afterCommit(() -> jobs.add(job));
            }
        } catch (SluiceException e) {
            transaction.afterCommit(() -> job.result.completeExceptionally(e));
        }
        return true;
    }

    private Job start(Job job) {
        database.checkWritable();
        jobs.add(job);
        return job;
    }

    private final class Purge extends Job {
        Purge(DurableQueue queue) {
            super(queue, offsets.next());
        }

        @Override
        boolean step() {
            if (queue.backfill() != null) {
                queue.setBackfill(database.transaction(), null);
            }
            QueueDispatcher dispatcher = dispatchers.of(queue);
            for (int i = 0; i < PURGED_PER_STEP; i++, count++) {
                MessageReference oldest = dispatcher.oldestWaiting();
                if (oldest == null || oldest.offset() >= end) {
                    return oldest != null || !queue.hasJournalledBelow(end);
                }
                dispatcher.drop(oldest.offset(), "purged");
            }
            return false;
        }
    }

    /** A letter leaves the history in the commit that gives its event back, so a second redrive does not repeat it. */
    private final class Redrive extends Job {
        private final User user;
        private long cursor;

        Redrive(DurableQueue queue, User user) {
            super(queue, offsets.next());
            this.user = user;
        }

        @Override
        boolean step() {
            DurableQueue history = retention.findDeadLetters();
            if (history == null) {
                return true;
            }
            HistoryPage page = HistoryPage.read(messages, List.of(history), cursor)
                    .takeWhile(letter -> letter.offset() < end)
                    .within(Selector.READ_BYTES_PER_TURN);
            for (MessageReference letter : page.references()) {
                DeadLetter.Letter own = DeadLetter.readFor(queue.definition(), user, messages.read(letter));
                if (own != null) {
                    enqueue(own.original(), messages.matchesOf(history, letter));
                    counts.onReleasing(history, letter);
                    messages.release(history, letter);
                    count++;
                }
                cursor = letter.offset() + 1;
            }
            return page.isLast();
        }

        private void enqueue(InboundMessage event, @Nullable MatchList matches) {
            EventBatch events = new EventBatch();
            event.addTo(events);
            long bytes = (long) MessageStore.sizeOf(events, 0) + (matches == null ? 0 : matches.bytes());
            // Even a queue that drops its oldest events stops here, or the letters would push each other out.
            boolean isFull = queue.wantedBytes() + bytes > policy.maxBacklogOf(queue.definition());
            if (isFull || bytes > queue.userRoom()) {
                throw new SluiceException(
                        Code.BACKLOG_FULL,
                        true,
                        queue + " is full (" + (isFull ? "max-backlog" : UserLimit.STORED.setting) + ") after taking "
                                + count + " of its dead letters; redrive the others when it has room");
            }
            database.checkRoom();

            MessageReference reference = messages.enqueue(queue, messages.append(events, 0, 1), matches);
            if (queue.subqueues != null) {
                queue.subqueues.onAppended(reference, null);
            }
            trimmer.onGrowing(queue);
            if (queue.dispatcher != null) {
                scheduler.wake(queue.dispatcher);
            }
        }
    }
}
