package io.sluice.core.internal.match;

import static java.util.Objects.requireNonNull;

import io.sluice.core.internal.read.EventBatch;
import io.sluice.core.internal.read.FieldColumns;
import io.sluice.core.internal.read.FieldReader;
import io.sluice.core.internal.read.Schema;
import io.sluice.core.internal.util.IdPool;
import io.sluice.core.internal.util.SparseList;
import io.sluice.stream.Farm;
import io.sluice.stream.RunningPipeline;
import io.sluice.stream.Stage;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.jspecify.annotations.Nullable;

/**
 * The way of every event: read fields, match, collect in order. Events and changes to the filters share one sequence,
 * and each event is matched against exactly the filters that the changes before it left.
 *
 * <p>Workers share one index, so changing it stops them all. To do that seldom, a worker applies every addition that is
 * waiting, even those later in the sequence, and removals are applied only after the collector has passed them. The
 * collector alone knows which filters are in effect at each point, and drops the matches of the others.
 */
public final class MatchPipeline implements AutoCloseable {
    public enum Use {
        /** Events may come at any time, so the index is kept ready for them. */
        LIVE,
        /** Filters come first and are indexed at once. Every body is checked, since a bad record must be reported. Registrations are not kept. */
        FILES
    }

    private static final EventBatch NO_EVENTS = new EventBatch();

    private final ReadWriteLock lock = new ReentrantReadWriteLock();
    private final Schema schema = new Schema();
    private final Use use;
    private final Engine engine;
    private final RunningPipeline<Job> flow;
    private final CompletableFuture<Void> stopped;

    private final Queue<Job.Changes> toAdd = new ConcurrentLinkedQueue<>();
    private final Queue<Registration> toRemove = new ConcurrentLinkedQueue<>();
    private final AtomicInteger jobsStarted = new AtomicInteger();

    /** The jobs whose additions the engine may have, and that are not yet in effect. */
    private final AtomicInteger additionsAhead = new AtomicInteger();

    /** What the engine holds. Guarded by the write lock. */
    private final IdPool inEngine = new IdPool();

    private volatile boolean uncommitted;

    // These belong to the collector.
    private final SparseList<Registration> inEffect = new SparseList<>();
    private final BitSet idsInEffect = new BitSet();
    private boolean hasRemoved;

    public MatchPipeline(EngineProvider provider, int threads, Use use) {
        this.use = use;
        this.engine = provider.create(new Engine.Context(schema, lock.readLock(), threads));
        this.flow = engine.matchAfter(Farm.onDemand(engine.readers(), worker -> reader()))
                .start("sluice-match", this::collect);
        this.stopped = flow.completion();
        engine.onFailure(this::sendEmptyJob);
    }

    /** Appends a job, waiting for room. */
    public void put(Job job) {
        announce(job);
        flow.put(job);
    }

    /** Appends a job as {@link RunningPipeline#offer} does. A refused job must be offered again before any that should follow it. */
    public boolean offer(Job job, Runnable whenRoom) {
        announce(job);
        return flow.offer(job, whenRoom);
    }

    /** Appends one of many jobs of additions, all of which are indexed at once by the next job of another kind. */
    public void load(Job.Changes additions) {
        additions.defersIndexing = true;
        put(additions);
    }

    /** Waits until every job appended so far has run. */
    public void awaitIdle() {
        CompletableFuture<Void> reached = new CompletableFuture<>();
        put(new Job.Changes(() -> reached.complete(null)));
        CompletableFuture.anyOf(reached, stopped).join();
    }

    /** Indexes the filters appended so far, for events like those of the sample, which may be empty and is not matched. */
    public void prepare(EventBatch sample) {
        awaitIdle();
        lock.writeLock().lock();
        try {
            engine.study(new FieldReader(schema, false).read(sample));
            catchUp(true);
        } finally {
            lock.writeLock().unlock();
        }
        awaitIdle();
    }

    /** The registration behind a matched id. Only for a job's callback. Ids are given from 0, the lowest free one first. */
    public Registration registration(int id) {
        return requireNonNull(inEffect.get(id));
    }

    /** The fields that are read. Only for a caller that knows the filters not to be changing. */
    public Schema schema() {
        return schema;
    }

    /** For any thread, which may get an answer that is a moment old. Null for an id that is not in effect. */
    public @Nullable Registration peek(int id) {
        return inEffect.get(id);
    }

    /** For any thread. One more than the highest id that {@link #peek} may find. */
    public int idLimit() {
        return inEffect.limit();
    }

    /** As {@link Engine#state}. */
    public Map<String, Long> engineState() {
        return engine.state();
    }

    public boolean isVectorized() {
        return engine.isVectorized();
    }

    /** How many threads of this process read fields. */
    public int readers() {
        return engine.readers();
    }

    /** As {@link Engine#bytesElsewhere}. */
    public List<Long> bytesElsewhere() {
        return engine.bytesElsewhere();
    }

    /** Ends the sequence. Jobs already appended still run. */
    public void end() {
        flow.end();
    }

    /** Completes after {@link #end} when every job has run, or with the failure that stopped the pipeline. */
    public CompletableFuture<Void> completion() {
        return flow.completion();
    }

    @Override
    public void close() {
        flow.close();
        engine.close();
    }

    /** An engine in other processes hears of changes, and reports its failure, with the next job. */
    private void sendEmptyJob() {
        try {
            flow.offer(new Job.Changes(() -> {}), () -> {});
        } catch (IllegalStateException ended) {
            // No more is needed of the engine.
        }
    }

    private void announce(Job job) {
        if (job instanceof Job.Changes changes && !changes.announced && !changes.additions.isEmpty()) {
            changes.announced = true;
            additionsAhead.incrementAndGet();
            toAdd.add(changes);
        }
    }

    private Stage<Job, Block> reader() {
        FieldReader reader = new FieldReader(schema, use == Use.FILES);
        return (job, out) -> {
            jobsStarted.incrementAndGet();
            catchUp(!(job instanceof Job.Changes changes) || (use == Use.LIVE && !changes.defersIndexing));
            // A job with an allowance is read as it is matched, since it may end early.
            boolean isReadLater = job instanceof Job.Events events && events.allowance() != null;
            FieldColumns fields;
            lock.readLock().lock();
            try {
                fields = reader.read(isReadLater ? NO_EVENTS : job.events());
            } finally {
                lock.readLock().unlock();
            }
            if (job instanceof Job.Events events) {
                events.onRead().accept(fields);
            }
            out.emit(new Block(job, fields));
        };
    }

    /** A worker that finds nothing to do here while another is at it then waits for that one at the read lock. */
    private void catchUp(boolean commit) {
        if (toAdd.isEmpty() && toRemove.isEmpty() && !(commit && uncommitted)) {
            return;
        }
        lock.writeLock().lock();
        try {
            uncommitted = true;
            for (Registration gone = toRemove.poll(); gone != null; gone = toRemove.poll()) {
                engine.remove(gone.id);
                inEngine.release(gone.id);
            }
            // Bounded, or a steady stream of additions could keep events waiting for good.
            for (int jobs = toAdd.size(); jobs > 0; jobs--) {
                for (Job.Changes.Addition addition : toAdd.remove().additions) {
                    addition.registration().id = inEngine.take();
                    engine.add(addition.registration().id, addition.plan());
                }
            }
            if (commit) {
                engine.commit();
                uncommitted = false;
            }
        } finally {
            lock.writeLock().unlock();
        }
    }

    private void collect(Matches matches) {
        if (matches.job instanceof Job.Changes changes) {
            putInEffect(changes);
        } else {
            if (hasRemoved || additionsAhead.get() > 0) {
                matches.retainIds(idsInEffect::get);
            }
            ((Job.Events) matches.job).receiver().accept(matches);
        }
        // With no later job to apply them, removed filters would keep their memory.
        if (matches.isLast() && jobsStarted.decrementAndGet() == 0 && !toRemove.isEmpty()) {
            catchUp(true);
            sendEmptyJob();
        }
    }

    private void putInEffect(Job.Changes changes) {
        for (Job.Changes.Addition addition : changes.additions) {
            if (use == Use.LIVE) {
                inEffect.set(addition.registration().id, addition.registration());
            }
            idsInEffect.set(addition.registration().id);
        }
        for (Registration registration : changes.removals) {
            inEffect.set(registration.id, null);
            idsInEffect.clear(registration.id);
            toRemove.add(registration);
        }
        hasRemoved |= !changes.removals.isEmpty();
        if (changes.announced) {
            additionsAhead.decrementAndGet();
        }
        changes.whenInEffect.run();
    }
}
