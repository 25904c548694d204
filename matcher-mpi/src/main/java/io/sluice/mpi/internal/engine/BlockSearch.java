package io.sluice.mpi.internal.engine;

import io.sluice.core.internal.eval.Budget;
import io.sluice.core.internal.eval.OverLimitException;
import io.sluice.core.internal.match.Matches;
import io.sluice.core.internal.read.FieldColumns;
import io.sluice.core.internal.util.Ints;
import io.sluice.core.internal.util.MemoryPool;
import io.sluice.matcher.internal.CpuEngine;
import io.sluice.matcher.internal.RowIndex;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Matches one block with all of a rank's threads, which take runs of its events as they come free. */
final class BlockSearch implements AutoCloseable {
    /** Runs are no shorter than they must be: counting takes as long for a few events as for this many. */
    private static final int MAX_EVENTS_PER_RUN = 64;

    /** An answer ends soon after it has this many ids, and the root asks again for the other events. */
    private static final int IDS_PER_ANSWER = 4 * Matches.SLICE_SIZE;

    /** A rank's own heap may be smaller than the root's. Limited tasks get at most this part of it. */
    private static final int HEAP_PER_POOL = 4;

    private record Run(Ints ends, Ints ids) {}

    /** What one thread matches with. */
    private record Searcher(Budget budget, RowIndex.Search search) {}

    private final List<Searcher> searchers;
    private final ExecutorService helpers = Executors.newCachedThreadPool();

    BlockSearch(CpuEngine engine, int threads) {
        this.searchers = Stream.generate(Budget::new)
                .limit(threads)
                .map(budget -> new Searcher(budget, engine.newSearch(budget)))
                .toList();
    }

    /** Covers at least one event, unless the task limits memory. */
    Answer.Matched match(FieldColumns fields, Request.Task task) throws InterruptedException, ExecutionException {
        Work work = new Work(fields, task, searchers.size());
        List<Future<?>> helping = new ArrayList<>();
        for (Searcher searcher : searchers.subList(1, Math.min(searchers.size(), work.runs.length))) {
            helping.add(helpers.submit(() -> work.takeRuns(searcher)));
        }
        work.takeRuns(searchers.get(0));
        for (Future<?> helper : helping) {
            helper.get();
        }
        return work.join();
    }

    @Override
    public void close() {
        helpers.shutdownNow();
    }

    private static final class Work {
        final @Nullable Run[] runs;
        private final FieldColumns fields;
        private final Request.Task task;
        private final MemoryPool memory;
        private final BitSet skipped = new BitSet();
        private long steps;
        private final int eventsPerRun;
        private final AtomicInteger nextRun = new AtomicInteger();
        private final AtomicLong idsFound = new AtomicLong();

        Work(FieldColumns fields, Request.Task task, int threads) {
            int events = task.endOfEvents() - task.firstEvent();
            this.fields = fields;
            this.task = task;
            this.memory = new MemoryPool(
                    Math.min(task.maxBytes(), Runtime.getRuntime().maxMemory() / HEAP_PER_POOL));
            this.eventsPerRun = threads == 1 ? events : Math.min(MAX_EVENTS_PER_RUN, (events + threads - 1) / threads);
            this.runs = new Run[(events + eventsPerRun - 1) / eventsPerRun];
        }

        void takeRuns(Searcher searcher) {
            if (!task.isLimited()) {
                matchRuns(searcher.search());
                return;
            }
            Budget budget = searcher.budget();
            // Alone, an event must need the same memory whatever came before it.
            if (task.endOfEvents() - task.firstEvent() == 1 && !budget.isTrimmed()) {
                budget.trim();
            }
            budget.start(task.maxSteps(), memory);
            try {
                matchRuns(searcher.search());
            } catch (OverLimitException e) {
                // The run ends where it is. The root asks again, for fewer events.
                budget.trim();
            } finally {
                report(budget);
                budget.finish();
            }
        }

        private synchronized void report(Budget budget) {
            skipped.or(budget.skippedEvents);
            steps = Math.max(steps, budget.steps());
        }

        private void matchRuns(RowIndex.Search search) {
            for (int number; idsFound.get() < IDS_PER_ANSWER && (number = nextRun.getAndIncrement()) < runs.length; ) {
                int from = task.firstEvent() + number * eventsPerRun;
                int to = Math.min(task.endOfEvents(), from + eventsPerRun);
                Run run = new Run(new Ints(to - from), new Ints());
                runs[number] = run;
                while (from + run.ends().size < to && run.ids().size < IDS_PER_ANSWER) {
                    search.match(fields, from + run.ends().size, to, run.ids(), run.ends());
                }
                idsFound.addAndGet(run.ids().size);
            }
        }

        /** The runs up to the first gap. */
        synchronized Answer.Matched join() {
            Ints ends = new Ints();
            Ints ids = new Ints();
            for (int number = 0; number < runs.length && ends.size == number * eventsPerRun; number++) {
                Run run = runs[number];
                for (int event = 0; run != null && event < run.ends().size; event++) {
                    ends.add(ids.size + run.ends().items[event]);
                }
                if (run != null) {
                    ids.add(run.ids().items, 0, run.ids().size);
                }
            }
            return new Answer.Matched(ends.toArray(), ids.toArray(), skipped, steps);
        }
    }
}
