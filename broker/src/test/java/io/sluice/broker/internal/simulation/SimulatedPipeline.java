package io.sluice.broker.internal.simulation;

import static io.sluice.broker.internal.simulation.Violation.require;

import io.sluice.broker.internal.event.Events;
import io.sluice.broker.internal.routing.Binding;
import io.sluice.broker.internal.routing.FilterPipeline;
import io.sluice.core.internal.eval.BoundedEvaluator;
import io.sluice.core.internal.match.Job;
import io.sluice.core.internal.match.Matches;
import io.sluice.core.internal.match.Registration;
import io.sluice.core.internal.plan.CompiledFilter;
import io.sluice.core.internal.plan.Plan;
import io.sluice.core.internal.read.EventBatch;
import io.sluice.core.internal.syntax.Expr;
import io.sluice.core.internal.syntax.Parser;
import io.sluice.core.internal.syntax.TopicPattern;
import io.sluice.core.internal.util.MemoryPool;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Matches with the real evaluator, and takes every liberty that an engine may: it refuses jobs, ends them early, gives
 * their matches in slices, and leaves events unconfirmed. Each step is one call from the pipeline's collector.
 */
final class SimulatedPipeline implements FilterPipeline, Scheduler.SimulatedThread {
    /** An event with this header is treated as too large to match. */
    static final String OVERSIZED_HEADER = "oversized";

    /** {@code residual} is what the index would leave open, or null. */
    private record Filter(TopicPattern pattern, Expr condition, Expr residual) {
        static Filter of(Plan.Source source) {
            return new Filter(
                    TopicPattern.parse(source.topicPattern()),
                    Parser.parse(source.filter()),
                    CompiledFilter.of(source.topicPattern(), source.filter()).check());
        }
    }

    private record Entry(Binding binding, Filter filter) {}

    private final Dice dice;
    private final Trace trace;
    private final int capacity;
    private final MemoryPool memory = new MemoryPool(Long.MAX_VALUE);
    private final Map<Plan.Source, Filter> filters = new HashMap<>();
    private final ArrayDeque<Job> jobs = new ArrayDeque<>();

    /** A binding's id is its place here. */
    private final List<Entry> inEffect = new ArrayList<>();

    private Runnable whenRoom;

    /** How far the oldest job has got. */
    private int nextEvent;

    SimulatedPipeline(Dice dice, Trace trace) {
        this.dice = dice;
        this.trace = trace;
        this.capacity = dice.oneOf(2, 8, 1000);
    }

    int bindings() {
        return inEffect.size();
    }

    /** Puts the changes into effect at once. */
    void apply(Job.Changes changes) {
        changes.forEachAddition((binding, plan) ->
                inEffect.add(new Entry((Binding) binding, filters.computeIfAbsent(plan.source(), Filter::of))));
        for (Registration leaving : changes.removals()) {
            require(inEffect.removeIf(entry -> entry.binding().equals(leaving)), "a binding is removed twice");
        }
        changes.whenInEffect().run();
    }

    @Override
    public boolean offer(Job job, Runnable onRoom) {
        if (jobs.size() >= capacity) {
            trace.reach(Coverage.PIPELINE_FULL);
            whenRoom = onRoom;
            return false;
        }
        return jobs.add(job);
    }

    @Override
    public Binding binding(int id) {
        return inEffect.get(id).binding();
    }

    @Override
    public boolean isRunnable() {
        return !jobs.isEmpty() || whenRoom != null;
    }

    @Override
    public void step() {
        if (whenRoom != null && jobs.size() < capacity) {
            Runnable waiting = whenRoom;
            whenRoom = null;
            waiting.run();
        } else if (jobs.element() instanceof Job.Events events) {
            matchSlice(events);
        } else {
            apply((Job.Changes) jobs.remove());
        }
    }

    private void matchSlice(Job.Events job) {
        EventBatch events = job.events();
        int first = nextEvent;
        int end = events.size() - first > 1 && dice.oneIn(3) ? dice.between(first + 1, events.size()) : events.size();
        boolean isLast = end == events.size() || dice.oneIn(2);
        trace.reachIf(isLast && end < events.size(), Coverage.TURN_CUT);
        IntStream.Builder ids = IntStream.builder();
        int[] ends = new int[end - first];
        BitSet unconfirmed = new BitSet();
        BitSet oversized = new BitSet();
        for (int event = first, count = 0; event < end; event++) {
            oversized.set(event, isOversized(events, event));
            unconfirmed.set(event, dice.oneIn(12));
            List<Integer> found = oversized.get(event) ? List.of() : match(events, event, unconfirmed.get(event));
            found.forEach(ids::add);
            count += found.size();
            ends[event - first] = count;
        }
        nextEvent = isLast ? 0 : end;
        if (isLast) {
            jobs.remove();
        }
        job.receiver().accept(new Matches(job, first, ends, ids.build().toArray(), isLast, unconfirmed, oversized));
    }

    /** For an unconfirmed event, also lists the filters that only their residual rules out. */
    private List<Integer> match(EventBatch events, int event, boolean isUnconfirmed) {
        List<Integer> ids = new ArrayList<>();
        String topic = events.topic(event);
        try (BoundedEvaluator evaluator = new BoundedEvaluator(events, event, Long.MAX_VALUE, memory, false)) {
            for (int id = 0; id < inEffect.size(); id++) {
                Filter filter = inEffect.get(id).filter();
                if (!filter.pattern().matches(topic)) {
                    continue;
                }
                if (evaluator.matches(filter.condition())) {
                    ids.add(id);
                } else if (isUnconfirmed && filter.residual() != null && !evaluator.matches(filter.residual())) {
                    trace.reach(Coverage.UNCONFIRMED_EVENT);
                    ids.add(id);
                }
            }
        }
        return ids;
    }

    private static boolean isOversized(EventBatch events, int event) {
        boolean[] found = {false};
        Events.forEachHeader(events, event, (name, value) -> found[0] |= name.equals(OVERSIZED_HEADER));
        return found[0];
    }
}
