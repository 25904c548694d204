package io.sluice.broker.internal.routing;

import io.sluice.broker.internal.delivery.OutboundMemory;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.core.internal.match.Allowance;
import io.sluice.core.internal.match.Job;
import io.sluice.core.internal.match.Matches;
import io.sluice.core.internal.util.MemoryPool;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Shares the pipeline and the store between publishers by cost, with start-time fair queuing: the publisher that has
 * been charged least goes next.
 *
 * <p>A turn is sized from what the publisher's last events cost, and only a few milliseconds of turns are let in at a
 * time, so a newcomer never finds much ahead of it. A turn that proves costlier than expected is cut short, and the
 * rest of its events are {@linkplain #sendBack sent back}. It has no thread: whoever makes a turn possible starts it.
 */
final class FairScheduler {
    /** The most that one turn should bring the store. */
    static final int STORE_COST_PER_TURN = CommitPath.FULL_COST / 3;

    static final long NANOS_PER_TURN = TimeUnit.MILLISECONDS.toNanos(2);
    private static final long NANOS_IN_PIPELINE_PER_THREAD = TimeUnit.MILLISECONDS.toNanos(4);

    // The allowance, at which the engine cuts a turn short.
    private static final long MAX_NANOS = TimeUnit.MILLISECONDS.toNanos(10);
    private static final long MAX_STEPS = 300_000;

    // What routing a match and writing to the store take, which the engine's own time does not include.
    private static final long NANOS_PER_MATCH = 40;
    private static final long NANOS_PER_STORE_COST = 1500;

    /** An atomic batch that has had to start again this often is matched in one turn, which no change can come into. */
    private static final int RESTARTS_BEFORE_ONE_TURN = 2;

    private static final Comparator<PublishQueue> LEAST_CHARGED_FIRST = Comparator.<PublishQueue>comparingLong(
                    queue -> queue.scheduledAt)
            .thenComparingLong(queue -> queue.scheduledNumber);

    private final FilterPipeline pipeline;
    private final CommitPath commitPath;
    private final OutboundMemory outbound;
    private final MemoryPool matchingMemory;
    private final Clock clock;
    private final Function<Turn, Job> jobs;
    private final long maxNanosInPipeline;
    private final Runnable onPipelineRoom = this::onPipelineRoom;
    private final Runnable onOutboundRoom = this::onOutboundRoom;

    // The lines. Those who use the store are apart, so that a full commit path keeps nobody else waiting.
    private final PriorityQueue<PublishQueue> matchOnly = new PriorityQueue<>(LEAST_CHARGED_FIRST);
    private final PriorityQueue<PublishQueue> storing = new PriorityQueue<>(LEAST_CHARGED_FIRST);
    private final List<PublishQueue> awaitingOutboundRoom = new ArrayList<>();

    /** A job that the pipeline had no room for. It goes before any other. */
    private @Nullable Job refused;

    private boolean isPipelineFull;
    private long virtualTime;
    private long scheduled;
    private long nanosInPipeline;
    private long storeCostInPipeline;

    FairScheduler(
            FilterPipeline pipeline,
            int threads,
            CommitPath commitPath,
            OutboundMemory outbound,
            MemoryPool matchingMemory,
            Clock clock,
            Function<Turn, Job> jobs) {
        this.pipeline = pipeline;
        this.commitPath = commitPath;
        this.outbound = outbound;
        this.matchingMemory = matchingMemory;
        this.clock = clock;
        this.jobs = jobs;
        this.maxNanosInPipeline = NANOS_IN_PIPELINE_PER_THREAD * Math.max(2, threads);
    }

    /** Changes a queue under the lock, and starts whatever turns that makes possible. */
    synchronized void update(PublishQueue queue, Runnable change) {
        change.run();
        schedule(queue);
        startTurns();
    }

    /**
     * Returns a batch to the head of its queue, to go on from that event in a later turn. The publisher's later turns
     * are cancelled and return too, which keeps its order. With the event past the last, the batch is not resumed.
     */
    synchronized void sendBack(Turn turn, int event) {
        PublishQueue queue = turn.queue;
        for (Turn later = queue.inPipeline.pollLast(); later != null; later = queue.inPipeline.pollLast()) {
            later.cancel();
            later.batch().nextEvent = later.first;
            if (!later.work.equals(queue.waiting.peek())) {
                queue.waiting.addFirst(later.work);
            }
        }
        turn.batch().nextEvent = event;
        if (event > 0 && event == turn.batch().events().size()) {
            queue.waiting.remove();
        }
    }

    /** Charges a turn what it really cost. {@code matchedEvents} is how many of its events the engine got through. */
    synchronized void finish(Turn turn, int matchedEvents) {
        PublishQueue queue = turn.queue;
        queue.inPipeline.remove(turn);
        nanosInPipeline -= turn.expectedNanos;
        storeCostInPipeline -= turn.expectedStoreCost;
        if (turn.allowance != null) {
            long nanos = turn.allowance.spentNanos() + NANOS_PER_MATCH * turn.matches;
            queue.virtualTime += nanos - turn.expectedNanos;
            queue.virtualTime += NANOS_PER_STORE_COST * (turn.storeCost - turn.expectedStoreCost);
            // A turn that was cancelled before it was read, or that only collects verdicts, says nothing of the cost.
            if (matchedEvents > 0 && (turn.batch().confirmation == null || turn.isCancelled)) {
                queue.nanosPerEvent = Math.max(1, (double) nanos / matchedEvents);
            }
            if (turn.routedEvents > 0) {
                queue.storeCostPerEvent = (double) turn.storeCost / turn.routedEvents;
            }
        }
        schedule(queue);
        startTurns();
    }

    synchronized void startTurns() {
        while (!isPipelineFull) {
            Job job = refused != null ? refused : nextJob();
            if (job == null) {
                return;
            }
            try {
                isPipelineFull = !pipeline.offer(job, onPipelineRoom);
            } catch (CancellationException stopped) {
                // The server hears of this from the pipeline, and tells the clients why.
                isPipelineFull = true;
            }
            refused = isPipelineFull ? job : null;
        }
    }

    private void schedule(PublishQueue queue) {
        if (!queue.isScheduled && queue.isRunnable()) {
            // Idle time earns no credit.
            queue.virtualTime = Math.max(queue.virtualTime, virtualTime);
            queue.scheduledAt = queue.virtualTime;
            queue.scheduledNumber = ++scheduled;
            queue.isScheduled = true;
            (queue.nextUsesStore() ? storing : matchOnly).add(queue);
        }
    }

    private @Nullable Job nextJob() {
        while (nanosInPipeline < maxNanosInPipeline) {
            boolean storeHasRoom = commitPath.cost() + storeCostInPipeline < CommitPath.FULL_COST;
            boolean storingIsNext = storeHasRoom
                    && !storing.isEmpty()
                    && (matchOnly.isEmpty() || LEAST_CHARGED_FIRST.compare(storing.element(), matchOnly.element()) < 0);
            PublishQueue queue = (storingIsNext ? storing : matchOnly).poll();
            if (queue == null) {
                return null;
            }
            if (queue.waiting.peek() instanceof PublishBatch && !outbound.admits(onOutboundRoom)) {
                awaitingOutboundRoom.add(queue);
                continue;
            }
            queue.isScheduled = false;
            if (queue.isRunnable() && (storeHasRoom || !queue.nextUsesStore())) {
                return jobs.apply(beginTurn(queue));
            }
            schedule(queue);
        }
        return null;
    }

    private Turn beginTurn(PublishQueue queue) {
        Turn turn = queue.waiting.element() instanceof BindingChanges changes
                ? new Turn(queue, changes, 0, 0, changes.estimatedNanos(), changes.storeCost(), null)
                : turnOf(queue, (PublishBatch) queue.waiting.element());
        if (!(turn.work instanceof PublishBatch batch)
                || batch.nextEvent == batch.events().size()) {
            queue.waiting.remove();
        }
        queue.inPipeline.add(turn);
        nanosInPipeline += turn.expectedNanos;
        storeCostInPipeline += turn.expectedStoreCost;
        virtualTime = Math.max(virtualTime, queue.scheduledAt);
        queue.virtualTime += turn.expectedNanos + NANOS_PER_STORE_COST * turn.expectedStoreCost;
        schedule(queue);
        return turn;
    }

    private Turn turnOf(PublishQueue queue, PublishBatch batch) {
        int first = batch.nextEvent;
        int count = batch.events().size() - first;
        Allowance allowance;
        if (batch.confirmation != null && batch.confirmation.event == first) {
            // The verdicts on this event's filters are known, so the engine need only list the candidates.
            count = 1;
            allowance = new Allowance(clock::nanoTime, MAX_NANOS, Matches.SLICE_SIZE, 0, matchingMemory);
        } else if (batch.restarts >= RESTARTS_BEFORE_ONE_TURN) {
            allowance = new Allowance(clock::nanoTime, Long.MAX_VALUE, Integer.MAX_VALUE, MAX_STEPS, matchingMemory);
        } else {
            double fitting =
                    Math.min(NANOS_PER_TURN / queue.nanosPerEvent, STORE_COST_PER_TURN / queue.storeCostPerEvent);
            count = (int) Math.min(count, Math.max(1, fitting));
            allowance = new Allowance(clock::nanoTime, MAX_NANOS, Matches.SLICE_SIZE, MAX_STEPS, matchingMemory);
        }
        batch.nextEvent = first + count;
        return new Turn(
                queue,
                batch,
                first,
                first + count,
                (long) (count * queue.nanosPerEvent),
                (long) (count * queue.storeCostPerEvent),
                allowance);
    }

    private synchronized void onPipelineRoom() {
        isPipelineFull = false;
        startTurns();
    }

    private synchronized void onOutboundRoom() {
        for (PublishQueue queue : awaitingOutboundRoom) {
            queue.isScheduled = false;
            schedule(queue);
        }
        awaitingOutboundRoom.clear();
        startTurns();
    }
}
