package io.sluice.mpi.internal.engine;

import io.sluice.core.internal.eval.Budget;
import io.sluice.core.internal.match.Block;
import io.sluice.core.internal.match.BoundedMatcher;
import io.sluice.core.internal.match.Engine;
import io.sluice.core.internal.match.Job;
import io.sluice.core.internal.match.Matches;
import io.sluice.core.internal.plan.Plan;
import io.sluice.core.internal.read.FieldColumns;
import io.sluice.core.internal.util.Ints;
import io.sluice.stream.Emitter;
import io.sluice.stream.Farm;
import io.sluice.stream.Pipeline;
import io.sluice.stream.Stage;
import java.util.List;
import java.util.Map;

/**
 * The root's part of the engine. Readers pack the fields that they have read, and a farm of callers, one for each block
 * in flight, asks the ranks. That farm's collector restores the order of the events.
 *
 * <p>A block may reach the ranks after later changes have, or twice. The pipeline allows for both: it drops the
 * matches of filters that were not yet in effect, and removes none that an unfinished block could need.
 */
final class MpiEngine implements Engine {
    /** For each rank that takes blocks of its own: one being matched, and the rest on their way there or back. */
    private static final int BLOCKS_IN_FLIGHT = 4;

    private static final int MAX_BLOCKS_IN_FLIGHT = 256;

    /** A job with an allowance is read by its caller, which asks the ranks about this many events at a time. */
    private static final int EVENTS_PER_RUN = 1024;

    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    private record Packed(Job job, byte[] request) {}

    private final Context context;
    private final Placement placement;
    private final Cluster cluster;
    private final int callers;

    MpiEngine(Settings settings, Context context) {
        this.context = context;
        this.placement = new Placement(settings.ranks(), settings.layout(), context.schema());
        try {
            this.cluster =
                    new Cluster(() -> new Generation(settings, context.threads()), placement, context.matching());
        } catch (RuntimeException e) {
            placement.close();
            throw e;
        }
        this.callers = Math.min(
                MAX_BLOCKS_IN_FLIGHT,
                BLOCKS_IN_FLIGHT * (settings.layout() == Settings.Layout.REPLICATED ? settings.ranks() : 1));
    }

    @Override
    public void add(int id, Plan plan) {
        placement.add(id, plan);
    }

    @Override
    public void remove(int id) {
        placement.remove(id);
    }

    @Override
    public void study(FieldColumns sample) {
        placement.study(sample);
    }

    @Override
    public void commit() {
        placement.commit();
    }

    @Override
    public <I> Pipeline<I, Matches> matchAfter(Farm<I, Block> readers) {
        return Pipeline.of(readers.fuse(
                        worker -> Stage.map(block -> new Packed(block.job(), Request.match(block.fields())))))
                .then(Farm.onDemand(callers, worker -> new Caller()));
    }

    /** The root reads for all the ranks, so it uses all its cores. */
    @Override
    public int readers() {
        return Runtime.getRuntime().availableProcessors();
    }

    @Override
    public void onFailure(Runnable sendJob) {
        cluster.whenGivenUp(sendJob);
    }

    @Override
    public List<Long> bytesElsewhere() {
        return ((Answer.State) cluster.ask(Request.memory())).heapBytes();
    }

    @Override
    public Map<String, Long> state() {
        return cluster.state();
    }

    @Override
    public boolean isVectorized() {
        return cluster.isVectorized();
    }

    @Override
    public void close() {
        cluster.close();
        placement.close();
    }

    private final class Caller implements Stage<Packed, Matches> {
        private final Budget budget = new Budget();
        private final BoundedMatcher bounded = new BoundedMatcher(context, budget, EVENTS_PER_RUN, this::matchGroup);

        @Override
        public void process(Packed block, Emitter<Matches> out) {
            int events = block.job().events().size();
            if (events == 0) {
                cluster.sendChanges();
                out.emit(new Matches(block.job(), 0, new int[0], new int[0]));
            } else if (!bounded.tryMatch(block.job(), out)) {
                for (int first = 0; first < events; ) {
                    Answer.Matched answer = (Answer.Matched) cluster.ask(Request.from(first, block.request()));
                    out.emit(new Matches(block.job(), first, answer.ends, answer.ids));
                    first += answer.ends.length;
                }
            }
        }

        private void matchGroup(FieldColumns fields, int first, int end, Ints ids, Ints ends) {
            long mark = budget.mark();
            byte[] request = Request.match(
                    fields, new Request.Task(first, end, budget.stepsLeft(), budget.memoryLimit()), budget);
            Answer.Matched answer = (Answer.Matched) bounded.await(() -> cluster.ask(request));
            budget.releaseTo(mark);
            if (answer.ends.length == 0) {
                budget.exceedMemory();
            }
            budget.setSteps(budget.steps() + answer.steps);
            budget.skippedEvents.or(answer.skipped);
            for (int endOfEvent : answer.ends) {
                ends.add(ids.size + endOfEvent);
            }
            ids.add(answer.ids, 0, answer.ids.length);
        }
    }
}
