package io.sluice.broker.internal.queue;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.event.MatchList;
import io.sluice.broker.internal.runtime.Log;
import io.sluice.broker.internal.security.UserLimits;
import io.sluice.broker.internal.store.Database;
import io.sluice.broker.internal.store.MessageReference;
import io.sluice.broker.internal.store.MessageStore;
import io.sluice.broker.internal.store.QueueDefinition;
import io.sluice.broker.internal.store.QueueIndex;
import io.sluice.broker.internal.store.StoredMessage;
import io.sluice.client.SluiceException;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Gives new queues the events from before they were made, out of the histories. A queue's place in that work is stored
 * with each step, so a restart goes on with it. Its consumers get the later events only after the earlier ones.
 */
public final class Backfills implements Chore {

    /** A step adds at most this fraction of a queue's limit, and one event more. */
    private static final int STEPS_PER_BACKLOG = 8;

    private final Database database;
    private final MessageStore messages;
    private final Retention retention;
    private final DeliveryScheduler scheduler;
    private final QueueTrimmer trimmer;
    private final QueuePolicy policy;

    /** In the order of their turns. */
    private final Map<DurableQueue, Selector> jobs = new LinkedHashMap<>();

    public Backfills(
            Database database,
            MessageStore messages,
            QueueRegistry registry,
            Retention retention,
            Selectors selectors,
            DeliveryScheduler scheduler,
            QueueTrimmer trimmer,
            QueuePolicy policy) {
        this.database = database;
        this.messages = messages;
        this.retention = retention;
        this.scheduler = scheduler;
        this.trimmer = trimmer;
        this.policy = policy;
        registry.onDefined(queue -> {
            if (queue.backfill() != null) {
                jobs.put(queue, selectors.of(queue.definition()));
            }
        });
    }

    @Override
    public boolean step() {
        if (jobs.isEmpty()) {
            return false;
        }
        jobs.keySet().removeIf(queue -> queue.backfill() == null);
        for (DurableQueue queue : jobs.keySet()) {
            if (!requireNonNull(jobs.get(queue)).isWaiting() && hasRoom(queue)) {
                Selector selector = requireNonNull(jobs.remove(queue));
                jobs.put(queue, selector);
                fill(queue, selector);
                return true;
            }
        }
        return false;
    }

    /** The work waits while the backlog is half full or the disk is short, unless the consumers have run out of events. */
    private boolean hasRoom(DurableQueue queue) {
        QueueDefinition definition = queue.definition();
        boolean isWithinLimit = (definition.settings().dropsOldest() || queue.bytes() < maxBytes(queue) / 2)
                && queue.userRoom() > stepBytes(queue);
        return (isWithinLimit && database.refusalToAdd() == null)
                || (queue.dispatcher != null && queue.dispatcher.isStarved(stepBytes(queue)));
    }

    private long stepBytes(DurableQueue queue) {
        return maxBytes(queue) / STEPS_PER_BACKLOG;
    }

    private long maxBytes(DurableQueue queue) {
        Payer payer = queue.payer();
        return Math.min(
                policy.maxBacklogOf(queue.definition()), payer == null ? UserLimits.UNLIMITED : payer.maxBytes());
    }

    private void fill(DurableQueue queue, Selector selector) {
        QueueIndex.Backfill rest = requireNonNull(queue.backfill());
        HistoryPage page = HistoryPage.read(
                        messages, retention.historiesOf(queue.definition().topicPattern()), rest.from())
                .takeWhile(reference -> reference.offset() < rest.end());
        long fullAt = queue.bytes() + 1 + stepBytes(queue);
        int done = selector.select(
                page.references(),
                new Selector.Sink() {
                    @Override
                    public boolean isFull() {
                        return queue.bytes() >= fullAt;
                    }

                    @Override
                    public void accept(MessageReference reference, StoredMessage message, @Nullable MatchList matches) {
                        messages.share(
                                requireNonNull(page.holders().get(reference.offset())), reference, queue, matches);
                    }

                    @Override
                    public void onRefused(MessageReference reference, SluiceException cause) {
                        Log.warn(Log.oneLine(queue + " does not get the event at offset " + reference.offset() + ": "
                                + cause.getMessage()));
                    }
                },
                () -> {});
        if (done == page.references().size() && page.isLast()) {
            queue.setBackfill(database.transaction(), null);
        } else if (done > 0) {
            queue.setBackfill(
                    database.transaction(),
                    new QueueIndex.Backfill(page.references().get(done - 1).offset() + 1, rest.end()));
        }
        trimmer.checkSoon(queue);
        queue.wakeReader();
        if (queue.dispatcher != null) {
            scheduler.wake(queue.dispatcher);
        }
    }
}
