package io.sluice.core.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.core.Event;
import io.sluice.core.internal.eval.Evaluator;
import io.sluice.core.internal.eval.EventScope;
import io.sluice.core.internal.match.EngineProvider;
import io.sluice.core.internal.match.Job;
import io.sluice.core.internal.match.MatchPipeline;
import io.sluice.core.internal.match.Matches;
import io.sluice.core.internal.match.Registration;
import io.sluice.core.internal.plan.Plan;
import io.sluice.core.internal.read.EventBatch;
import io.sluice.core.internal.syntax.Expr;
import io.sluice.core.internal.syntax.Parser;
import io.sluice.core.internal.syntax.TopicPattern;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Feeds a real pipeline, and checks every event's matches against the evaluator's for the filters then in effect. */
public final class Comparison implements AutoCloseable {
    public static final class Subscription extends Registration {
        final String text;
        final Expr condition;

        Subscription(String topicPattern, String filter) {
            this.text = "[" + topicPattern + "] " + filter;
            this.condition = TopicPattern.parse(topicPattern).and(Parser.parse(filter));
        }

        @Override
        public String toString() {
            return text;
        }
    }

    private final MatchPipeline pipeline;
    private final List<Subscription> live = new ArrayList<>();
    private final List<String> faults = new ArrayList<>();
    private Job.Changes changes = new Job.Changes(() -> {});
    private long expectedMatches;
    private int sentEvents;
    private int checkedEvents;

    public Comparison(EngineProvider engine, int threads) {
        this.pipeline = new MatchPipeline(engine, threads, MatchPipeline.Use.LIVE);
    }

    public void add(String topicPattern, String filter) {
        Subscription subscription = new Subscription(topicPattern, filter);
        live.add(subscription);
        changes.add(subscription, Plan.compile(topicPattern, filter));
    }

    public void removeAny(Dice dice) {
        if (!live.isEmpty()) {
            Collections.swap(live, dice.below(live.size()), live.size() - 1);
            changes.remove(live.remove(live.size() - 1));
        }
    }

    public void publish(List<Event> events) {
        pipeline.put(changes);
        changes = new Job.Changes(() -> {});
        EventBatch batch = new EventBatch();
        List<List<Subscription>> expected = new ArrayList<>();
        for (Event event : events) {
            batch.add(event);
            Evaluator evaluator = new Evaluator(new EventScope(event));
            expected.add(live.stream()
                    .filter(each -> evaluator.matches(each.condition))
                    .toList());
            expectedMatches += expected.get(expected.size() - 1).size();
        }
        sentEvents += events.size();
        pipeline.put(new Job.Events(batch, matches -> {
            for (int event = matches.firstEvent(); event < matches.endOfEvents(); event++) {
                check(matches, event, events.get(event), expected.get(event));
            }
        }));
    }

    /** Waits for the pipeline, asserts that it agreed throughout, and returns how many matches there were. */
    public long finish() {
        pipeline.end();
        pipeline.completion().join();
        assertThat(faults).isEmpty();
        assertThat(checkedEvents).isEqualTo(sentEvents);
        return expectedMatches;
    }

    @Override
    public void close() {
        pipeline.close();
    }

    private void check(Matches matches, int index, Event event, List<Subscription> expected) {
        checkedEvents++;
        Set<Registration> missed = new HashSet<>(expected);
        for (int match = matches.firstMatch(index); match < matches.endOfMatches(index); match++) {
            Registration actual = pipeline.registration(matches.id(match));
            if (!missed.remove(actual)
                    || (match > matches.firstMatch(index) && matches.id(match) < matches.id(match - 1))) {
                fault("wrong, repeated or out of order: " + actual + " on " + event);
            }
        }
        missed.forEach(subscription -> fault("missed: " + subscription + " on " + event));
    }

    private void fault(String description) {
        if (faults.size() < 3) {
            faults.add(description);
        }
    }
}
