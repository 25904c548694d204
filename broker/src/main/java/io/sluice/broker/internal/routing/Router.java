package io.sluice.broker.internal.routing;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.delivery.OutboundMemory;
import io.sluice.broker.internal.event.OffsetAndFlags;
import io.sluice.broker.internal.limits.InboundMemory;
import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.metrics.Meters;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.store.SetName;
import io.sluice.core.internal.match.Job;
import io.sluice.core.internal.match.Matches;
import io.sluice.core.internal.read.EventBatch;
import io.sluice.core.internal.util.MemoryPool;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Takes publishers' events through matching, and on to subscribers or the store.
 *
 * <p>Events and changes of bindings share one sequence in the pipeline, whose collector calls back here. Events that no
 * queue wants are delivered at once. The others go on the {@link CommitPath}, and are delivered after their commit. So
 * does whatever must stay behind something that is on that path.
 */
public final class Router {
    private static final int REMOVALS_PER_TURN = 1024;

    private final CommitPath commitPath;
    private final InboundMemory inbound;
    private final OutboundMemory outbound;
    private final Meters meters;
    private final Clock clock;
    private final FairScheduler scheduler;
    private final MatchResolver resolver;
    private final AtomicBatches atomicBatches;
    private final LiveDelivery delivery;
    private final SetMatcher sets;

    private final PublishQueue removals;

    /** Nothing in it has a part in the store, so its callbacks run on the collector. */
    private final PublishQueue switches;

    private final AtomicInteger systemBindings = new AtomicInteger();
    private volatile Runnable onSystemBinding = () -> {};

    /** How many sets of changes have taken effect. Only the collector uses it. */
    private long version;

    /** The last ticket that a change of some subscriber's has had. Only the collector uses it. */
    private long lastChangeTicket;

    public Router(
            FilterPipeline pipeline,
            int threads,
            CommitPath commitPath,
            BackgroundEvaluator evaluator,
            SetMatcher sets,
            InboundMemory inbound,
            OutboundMemory outbound,
            Limits limits,
            Meters meters,
            Clock clock) {
        this.commitPath = commitPath;
        this.inbound = inbound;
        this.outbound = outbound;
        this.meters = meters;
        this.clock = clock;
        MemoryPool memory = new MemoryPool(limits.matchingMemoryBytes());
        this.scheduler = new FairScheduler(pipeline, threads, commitPath, outbound, memory, clock, this::jobOf);
        this.resolver = new MatchResolver(pipeline, evaluator, sets, memory);
        this.sets = sets;
        this.atomicBatches = new AtomicBatches(limits);
        this.delivery = new LiveDelivery(meters, clock);
        this.removals = new PublishQueue(scheduler);
        this.switches = new PublishQueue(scheduler);
    }

    /** A queue for one publisher. What is added to it takes effect in order, and nobody else waits while it is held. */
    public PublishQueue newQueue() {
        return new PublishQueue(scheduler);
    }

    /** A batch that takes over these events, which are received now and may still be added to. It must be added to a queue. */
    public PublishBatch newBatch(EventBatch events, PublishBatch.Kind kind, @Nullable Producer producer) {
        events.setTime(clock.currentTimeMillis());
        return new PublishBatch(events, kind, producer, inbound, clock.nanoTime());
    }

    /** Notes that a batch's events from {@code first} on are received now, later than those that it began with. */
    public void onJoined(PublishBatch batch, int first) {
        EventBatch events = batch.events();
        long now = clock.currentTimeMillis();
        for (int event = first; event < events.size() && events.timeMillis(event) != now; event++) {
            events.setTime(event, now);
        }
    }

    /** Takes bindings out of the pipeline, in no order with any publisher. */
    public void remove(List<? extends Binding> bindings) {
        for (int from = 0; from < bindings.size(); from += REMOVALS_PER_TURN) {
            BindingChanges changes = new BindingChanges();
            bindings.subList(from, Math.min(bindings.size(), from + REMOVALS_PER_TURN))
                    .forEach(changes::remove);
            removals.add(changes);
        }
    }

    /**
     * Puts some filters of a set into effect and takes others out, between two events, and in the order of the calls.
     * All must be in the pipeline already, and the old ones then leave it.
     */
    public void switchFilters(IndexedSet set, List<SetFilter> fresh, List<SetFilter> old, Runnable whenInEffect) {
        switches.add(new BindingChanges(null, () -> {
            fresh.forEach(filter -> filter.set = set);
            old.forEach(filter -> filter.set = null);
            whenInEffect.run();
            remove(old);
        }));
    }

    /** Completes once every earlier {@link #switchFilters} has taken effect. */
    public CompletableFuture<Void> afterSwitches() {
        CompletableFuture<Void> reached = new CompletableFuture<>();
        switches.add(new BindingChanges(null, () -> reached.complete(null)));
        return reached;
    }

    /**
     * Matches one or more events against a set, in the turns of that queue. The events keep the times that they have.
     * {@code whenDone} runs on the collector.
     */
    public void match(PublishQueue queue, EventBatch events, SetName set, Consumer<Probe> whenDone) {
        match(queue, events, Probe.of(set, events.size()), whenDone);
    }

    /** As the other, for any probe of that many events. */
    public void match(PublishQueue queue, EventBatch events, Probe probe, Consumer<Probe> whenDone) {
        PublishBatch batch = new PublishBatch(events, PublishBatch.Kind.PLAIN, null, inbound, clock.nanoTime());

        batch.probe = probe;
        batch.charge(events.data().length + (long) PublishBatch.EVENT_OVERHEAD_BYTES * events.size());
        queue.add(batch, unused -> whenDone.accept(probe));
    }

    /** For a stored binding that goes into the pipeline directly, before the broker serves anyone. For any thread. */
    public void onLoaded(Binding binding) {
        if (binding.feed() != null || binding.namesSystem()) {
            synchronized (this) {
                onAdded(binding);
            }
        }
    }

    /** Whether any binding names {@code $SYS}. For any thread. */
    public boolean hasSystemBindings() {
        return systemBindings.get() > 0;
    }

    /** The listener is told of each such binding that is added from now on, and must not wait. */
    public void onSystemBinding(Runnable listener) {
        onSystemBinding = listener;
    }

    /** The memory that the matches of all-or-nothing batches hold. For any thread. */
    public long transactionBytes() {
        return atomicBatches.usedBytes();
    }

    /** Completes when an empty task has gone through the pipeline and the store's thread. */
    public CompletableFuture<Void> probe() {
        CompletableFuture<Void> reached = new CompletableFuture<>();
        newQueue().add(failure -> reached.complete(null));
        return reached;
    }

    /**
     * Gives events to their ordinary subscribers, and tells their publisher if they were the last of its batch.
     *
     * @param offsets the {@link OffsetAndFlags} of each event from the first; null if none is stored or withheld
     */
    public void deliver(MatchedBatch matched, long @Nullable [] offsets) {
        delivery.deliver(matched, offsets);
        atomicBatches.release(matched);
        if (matched.endsBatch()) {
            matched.batch().finish();
        }
    }

    /** The store's thread calls this for each entry of the commit path, in order, once its tasks are complete. */
    public void onCompleted(CommitPath.Entry entry) {
        if (entry.ticket() != 0) {
            commitPath.complete(entry);
            scheduler.startTurns();
        }
    }

    private Job jobOf(Turn turn) {
        if (turn.work instanceof BindingChanges changes) {
            Job.Changes job = new Job.Changes(() -> onChanges(turn, changes));
            for (int i = 0; i < changes.added.size(); i++) {
                job.add(changes.added.get(i), changes.plans.get(i));
            }
            changes.plans.clear();
            changes.removed.forEach(job::remove);
            return job;
        }
        EventBatch events = turn.batch().events();
        turn.events = turn.end - turn.first == events.size() ? events : events.slice(turn.first, turn.end);
        return new Job.Events(turn.events, requireNonNull(turn.allowance), matches -> onMatches(turn, matches));
    }

    private void onChanges(Turn turn, BindingChanges changes) {
        version++;
        for (Binding binding : changes.added) {
            binding.onAdded(version);
            onAdded(binding);
        }
        for (Binding binding : changes.removed) {
            if (binding instanceof LiveBinding live) {
                live.isRemoved = true;
            }
            if (binding.feed() != null || binding.namesSystem()) {
                onRemoved(binding);
            }
        }
        if (changes.tasks.stream().anyMatch(StoreTask::startsReader)) {
            atomicBatches.onReaderStarted(version);
        }
        Subscriber subscriber = changes.subscriber;
        if (changes.tasks.isEmpty()
                && !commitPath.isPending(turn.queue.lastTicket)
                && (subscriber == null || !commitPath.isPending(subscriber.lastTicket))) {
            changes.whenDone.run();
        } else {
            List<StoreTask> tasks = new ArrayList<>(changes.tasks);
            tasks.add(failure -> changes.whenDone.run());
            turn.queue.lastTicket = commitPath.add(changes.storeCost(), null, tasks);
            if (subscriber != null) {
                subscriber.lastTicket = turn.queue.lastTicket;
                subscriber.changeTicket = turn.queue.lastTicket;
                lastChangeTicket = turn.queue.lastTicket;
            }
        }
        scheduler.finish(turn, 0);
    }

    private void onAdded(Binding binding) {
        sets.addReader(binding);
        if (binding.namesSystem()) {
            systemBindings.incrementAndGet();
            onSystemBinding.run();
        }
    }

    /** Under the lock, because a follower loads bindings while others leave. */
    private synchronized void onRemoved(Binding binding) {
        sets.removeReader(binding);
        if (binding.namesSystem()) {
            systemBindings.decrementAndGet();
        }
    }

    private void onMatches(Turn turn, Matches matches) {
        turn.matches += matches.size();
        if (!turn.isCancelled) {
            int expectedEnd = matches.isLast() ? turn.end : turn.first + matches.endOfEvents();
            int start = turn.first + matches.firstEvent();
            if (outbound.isOverCeiling()) {
                scheduler.sendBack(turn, start);
            } else {
                route(turn, matches, start, expectedEnd);
            }
        }
        if (matches.isLast()) {
            scheduler.finish(turn, matches.endOfEvents());
        }
    }

    private void route(Turn turn, Matches matches, int start, int expectedEnd) {
        PublishBatch batch = turn.batch();
        MatchedBatch matched =
                batch.gathered != null ? batch.gathered : new MatchedBatch(batch, turn.queue, start, version, matches);
        Confirmation needed = resolver.resolve(turn, matches, matched);
        AtomicBatches.Progress progress = batch.kind() == PublishBatch.Kind.ATOMIC
                ? atomicBatches.advance(matched)
                : AtomicBatches.Progress.COMPLETE;
        boolean isTaken = switch (progress) {
            case PARTIAL -> true;
            case COMPLETE -> passOn(turn, matched);
            case STALE -> false;
        };
        int next = isTaken ? matched.endOfEvents() : matched.firstEvent();
        boolean confirms = needed != null && needed.event == next;
        if (confirms) {
            turn.queue.hold();
            batch.confirmation = needed;
        }
        if (!isTaken || next != expectedEnd) {
            scheduler.sendBack(turn, next);
        }
        if (confirms) {
            requireNonNull(needed).evaluate(turn.queue::release);
        }
    }

    /** Delivers the events, or puts them on the commit path. Returns false if that is too full to take them. */
    private boolean passOn(Turn turn, MatchedBatch matched) {
        PublishBatch batch = matched.batch();
        int count = matched.endOfEvents() - matched.firstEvent();
        if (count == 0 && !matched.endsBatch()) {
            return true;
        }
        turn.routedEvents += count;
        if (batch.probe != null) {
            if (matched.endsBatch()) {
                batch.finish();
            }
            return true;
        }
        boolean takesPath = matched.needsStore() || mustFollowCommitPath(matched);
        if (takesPath) {
            turn.storeCost += matched.storeCost();
            // The scheduler could not know that these events would need the store. A large atomic batch has its own
            // limit.
            if (commitPath.cost() > 2L * CommitPath.FULL_COST && matched.reservedBytes == 0) {
                return false;
            }
        }
        if (batch.kind() != PublishBatch.Kind.SYSTEM) {
            meters.matchLatency.record(clock.nanoTime() - batch.readNanos, count);
        }
        Producer producer = batch.producer();
        if (!takesPath) {
            if (producer != null && count > 0) {
                producer.advanceTo(batch.sequence(matched.endOfEvents() - 1));
            }
            deliver(matched, null);
            return true;
        }
        long ticket = commitPath.add(matched.storeCost(), matched, List.of());
        turn.queue.lastTicket = ticket;
        if (producer != null) {
            producer.lastTicket = ticket;
        }
        for (int match = 0; match < matched.size(); match++) {
            if (matched.binding(match) instanceof LiveBinding binding) {
                binding.subscriber.lastTicket = ticket;
            }
        }
        return true;
    }

    /** Whether events that need no storing could else overtake their publisher's, or a subscriber's confirmation, or are duplicates. */
    private boolean mustFollowCommitPath(MatchedBatch matched) {
        PublishBatch batch = matched.batch();
        Producer producer = batch.producer();
        if (commitPath.isPending(matched.publisher.lastTicket)
                || (producer != null && commitPath.isPending(producer.lastTicket))) {
            return true;
        }
        if (producer != null
                && matched.firstEvent() < matched.endOfEvents()
                && producer.hasSeen(batch.sequence(matched.firstEvent()))) {
            return true;
        }
        if (!commitPath.isPending(lastChangeTicket)) {
            return false;
        }
        for (int match = 0; match < matched.size(); match++) {
            if (matched.binding(match) instanceof LiveBinding binding
                    && commitPath.isPending(binding.subscriber.changeTicket)) {
                return true;
            }
        }
        return false;
    }
}
