package io.sluice.core.internal.match;

import io.sluice.core.internal.eval.Budget;
import io.sluice.core.internal.eval.OverLimitException;
import io.sluice.core.internal.read.EventBatch;
import io.sluice.core.internal.read.FieldColumns;
import io.sluice.core.internal.read.FieldReader;
import io.sluice.core.internal.util.Ints;
import io.sluice.stream.Emitter;
import java.util.BitSet;
import java.util.concurrent.locks.Lock;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/**
 * Takes jobs that have an {@link Allowance} through any engine. It reads a short run of events, has the engine match
 * them in groups, and goes on until the allowance is spent. One worker owns an instance.
 *
 * <p>A worker holds no pooled memory while it emits, and no lock while it waits for memory. Either could deadlock.
 */
public final class BoundedMatcher {
    /** The engine's part. It is called with changes kept out. */
    @FunctionalInterface
    public interface GroupMatcher {
        /**
         * Matches one or more events, from the first on and before the end. For each, appends its ids and adds to
         * {@code ends} where they end. Charges the budget, notes its {@link Budget#skippedEvents}, and throws {@link
         * OverLimitException} only for memory, and before it has appended anything.
         */
        void match(FieldColumns fields, int firstEvent, int endOfEvents, Ints ids, Ints ends);
    }

    /** A run is read without looking at the clock, and ends before it passes this many bytes. */
    private static final int BYTES_PER_RUN = 128 << 10;

    private final Lock keepsChangesOut;
    private final Budget budget;
    private final FieldReader reader;
    private final int eventsPerRun;
    private final GroupMatcher engine;
    private final Ints ids = new Ints();
    private final Ints ends = new Ints();

    /** Falls to one when a group does not fit, and doubles with each that does. It outlasts a job, as costly filters do. */
    private int groupSize;

    private int matchesPerEvent;

    // The time of the job in hand.
    private LongSupplier clock = () -> 0;
    private long lockedAtNanos;
    private long workedNanos;
    private long awaitedNanos;

    /** {@code budget} is the one that the engine charges. */
    public BoundedMatcher(Engine.Context context, Budget budget, int eventsPerRun, GroupMatcher engine) {
        this.keepsChangesOut = context.matching();
        this.budget = budget;
        this.reader = new FieldReader(context.schema(), budget);
        this.eventsPerRun = eventsPerRun;
        this.engine = engine;
        this.groupSize = eventsPerRun;
    }

    /** Emits the job's slices and returns true, if it has an allowance. */
    public boolean tryMatch(Job job, Emitter<Matches> out) {
        if (!(job instanceof Job.Events events) || events.allowance() == null) {
            return false;
        }
        Allowance allowance = events.allowance();
        clock = allowance.nanoClock;
        workedNanos = 0;
        awaitedNanos = 0;
        budget.start(allowance.maxSteps, allowance.memory);
        try {
            new Progress(job, allowance).matchAll(out);
        } finally {
            // The buffers refer to the events' bytes.
            if (job.events().data().length > Budget.FREE_BYTES) {
                budget.trim();
            }
            budget.finish();
        }
        return true;
    }

    /**
     * For a {@link GroupMatcher} that waits for a device or for other processes. Changes may come meanwhile. The wait
     * brings the job's end nearer, but is not among its spent time.
     */
    public <T> T await(Supplier<T> answer) {
        long start = unlock();
        try {
            return answer.get();
        } finally {
            lock();
            awaitedNanos += lockedAtNanos - start;
        }
    }

    private void lock() {
        keepsChangesOut.lock();
        lockedAtNanos = clock.getAsLong();
    }

    private long unlock() {
        keepsChangesOut.unlock();
        long now = clock.getAsLong();
        workedNanos += now - lockedAtNanos;
        return now;
    }

    /** How far one job has come. */
    private final class Progress {
        private final Job job;
        private final EventBatch events;
        private final Allowance allowance;

        /** Whether the job may end for want of time, steps or memory. */
        private final boolean mayYield;

        private final long maxMatches;
        private BitSet unconfirmed = new BitSet(0);
        private BitSet oversized = new BitSet(0);
        private int next;
        private long emittedMatches;
        private boolean isSpent;

        Progress(Job job, Allowance allowance) {
            this.job = job;
            this.events = job.events();
            this.allowance = allowance;
            this.mayYield = allowance.maxNanos != Long.MAX_VALUE;
            this.maxMatches = allowance.maxMatches == Integer.MAX_VALUE ? Long.MAX_VALUE : allowance.maxMatches;
        }

        void matchAll(Emitter<Matches> out) {
            do {
                while (!isOver() && ids.size < Matches.SLICE_SIZE) {
                    matchRun();
                }
            } while (!emit(out));
        }

        private boolean isOver() {
            return isSpent || next == events.size() || allowance.isCancelled();
        }

        /** Returns whether that was the last slice. */
        private boolean emit(Emitter<Matches> out) {
            boolean isLast = isOver();
            Matches slice =
                    new Matches(job, next - ends.size, ends.toArray(), ids.toArray(), isLast, unconfirmed, oversized);
            emittedMatches += ids.size;
            ids.clear();
            ends.clear();
            unconfirmed = new BitSet(0);
            oversized = new BitSet(0);
            budget.trimIfLarge();
            allowance.setSpentNanos(workedNanos);
            out.emit(slice);
            return isLast;
        }

        private void matchRun() {
            int from = next;
            int to = endOfRun();
            boolean isAlone = to - from == 1 && budget.isTrimmed();
            if (tryRun(from, to)) {
                budget.trimIfLarge();
            } else {
                recoverFromLackOfMemory(isAlone);
            }
        }

        private int endOfRun() {
            int limit = (int) Math.min(events.size(), (long) next + eventsThatFit());
            int end = next + 1;
            long bytes = events.length(next);
            while (end < limit && (bytes += events.length(end)) <= BYTES_PER_RUN) {
                end++;
            }
            return end;
        }

        /** Judging by the events before, so that little work is thrown away and the limits are not passed by much. */
        private int eventsThatFit() {
            long fit = Math.min(groupSize, 1 + Matches.SLICE_SIZE / (matchesPerEvent + 1));
            if (mayYield && next > 0) {
                fit = Math.min(fit, budget.stepsLeft() / (budget.steps() / next + 1));
            }
            return (int) Math.max(1, fit);
        }

        /** Returns false if memory ran out. */
        private boolean tryRun(int from, int to) {
            lock();
            try {
                FieldColumns fields = reader.read(events, from, to);
                boolean goesOn = true;
                while (goesOn && next < to && !isOver() && ids.size < Matches.SLICE_SIZE) {
                    goesOn = matchGroup(fields, next - from, Math.min(to - next, eventsThatFit()));
                    checkSpent(clock.getAsLong() - lockedAtNanos);
                }
                return true;
            } catch (OverLimitException e) {
                return false;
            } finally {
                unlock();
            }
        }

        /** Returns false if the group must be tried again. */
        private boolean matchGroup(FieldColumns fields, int first, int most) {
            int eventsBefore = ends.size;
            int idsBefore = ids.size;
            BitSet skipped = budget.skippedEvents;
            skipped.clear();
            engine.match(fields, first, first + most, ids, ends);
            int count = ends.size - eventsBefore;
            matchesPerEvent = (ids.size - idsBefore) / count;
            int confirmed = skipped.isEmpty() ? count : Math.min(count, skipped.nextSetBit(0) - first);
            if (confirmed == count || !mayYield) {
                for (int event = confirmed; event < count; event++) {
                    unconfirmed.set(next + event, skipped.get(first + event));
                }
                groupSize = Math.min(eventsPerRun, 2 * groupSize);
                next += count;
                return true;
            }
            // Confirming is slow, so it is left for an event that does not fit when it has all the steps to itself.
            groupSize = 1;
            if (next == 0 && most == 1) {
                unconfirmed.set(next++);
            } else {
                dropFrom(eventsBefore + confirmed);
                next += confirmed;
            }
            isSpent = next > 0;
            budget.setSteps(0);
            return false;
        }

        private void checkSpent(long nanosUnderLock) {
            isSpent |= next > 0
                    && (emittedMatches + ids.size >= maxMatches
                            || (mayYield && workedNanos + awaitedNanos + nanosUnderLock >= allowance.maxNanos));
        }

        /** Only an event that was alone, with no buffers left by others, and that an idle pool could not hold is oversized. */
        private void recoverFromLackOfMemory(boolean wasAlone) {
            budget.trim();
            groupSize = 1;
            if (mayYield && next > 0) {
                isSpent = true;
            } else if (wasAlone && budget.wasPoolBusy()) {
                budget.awaitMemory();
            } else if (wasAlone) {
                ends.add(ids.size);
                oversized.set(next++);
                isSpent = mayYield;
            }
        }

        /** Drops the slice's events from one on. */
        private void dropFrom(int eventInSlice) {
            ends.size = eventInSlice;
            ids.size = eventInSlice == 0 ? 0 : ends.items[eventInSlice - 1];
        }
    }
}
