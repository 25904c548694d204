package io.sluice.broker.internal.admin;

import io.sluice.broker.internal.runtime.Clock;
import io.sluice.core.internal.eval.Evaluator;
import io.sluice.core.internal.explain.FieldCheck;
import io.sluice.core.internal.explain.PlanDescription;
import io.sluice.core.internal.plan.Plan;
import io.sluice.core.internal.syntax.Expr;
import io.sluice.core.internal.syntax.TopicPattern;
import io.sluice.core.internal.value.Texts;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Holds a filter against recent events, to say why it may match less than it was meant to. */
final class Diagnosis {
    private static final int MAX_FINDINGS = 10;
    private static final int MAX_TOPIC_LENGTH = 80;

    /** If these show nothing wrong, a brief look goes no further. */
    private static final int GLANCED_AT = 4;

    private static final int BRIEFLY_CHECKED = 128;

    /** A filter may be very large, so the work is bounded by time too. */
    private static final long MAX_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    private final Clock clock;

    Diagnosis(Clock clock) {
        this.clock = clock;
    }

    /** For one of many in a list. */
    List<Json> briefly(Expr filter, List<Samples.Entry> events, Samples samples) {
        List<Json> findings = findings(filter, events.subList(0, Math.min(events.size(), GLANCED_AT)), samples);
        return findings.isEmpty() || events.size() <= GLANCED_AT
                ? findings
                : findings(filter, events.subList(0, Math.min(events.size(), BRIEFLY_CHECKED)), samples);
    }

    List<Json> findings(Expr filter, List<Samples.Entry> events, Samples samples) {
        if (events.isEmpty()) {
            List<String> topics = samples.topics().stream()
                    .map(topic -> Texts.abbreviate(topic, MAX_TOPIC_LENGTH))
                    .toList();
            return topics.isEmpty()
                    ? List.of()
                    : List.of(finding(
                            "$topic",
                            "no_events",
                            "no recent event fits the topic pattern; they were on " + String.join(", ", topics)));
        }
        FieldCheck check = new FieldCheck();
        check.expect(filter);
        int seen = forSome(
                events,
                entry -> check.see(entry.scope(), "on " + Texts.abbreviate(entry.sample.topic(), MAX_TOPIC_LENGTH)));
        return check.findings("recent event (of " + seen + ")", MAX_FINDINGS).stream()
                .map(found -> finding(found.field(), found.problem().name().toLowerCase(Locale.ROOT), found.message()))
                .toList();
    }

    /** Adds how the filter is indexed, how many of the events it matches, and the findings. */
    Json inFull(Json report, Expr filter, String topicPattern, List<Samples.Entry> events, Samples samples) {
        int[] matched = {0};
        int tried = forSome(events, entry -> matched[0] += new Evaluator(entry.scope()).matches(filter) ? 1 : 0);
        return report.with(
                        "plan",
                        PlanDescription.of(
                                Plan.compile(TopicPattern.parse(topicPattern).and(filter))))
                .with("recent", new Json().with("events", tried).with("matches", matched[0]))
                .with("findings", findings(filter, events, samples));
    }

    /** Returns how many it got through in time, which is at least one of any. */
    int forSome(List<Samples.Entry> events, Consumer<Samples.Entry> action) {
        long start = clock.nanoTime();
        int done = 0;
        while (done < events.size() && (done == 0 || clock.nanoTime() - start < MAX_NANOS)) {
            action.accept(events.get(done++));
        }
        return done;
    }

    private static Json finding(String field, String problem, String message) {
        return new Json().with("field", field).with("problem", problem).with("message", message);
    }
}
