package io.sluice.broker.internal.admin;

import io.sluice.broker.internal.runtime.Clock;
import io.sluice.core.internal.eval.Evaluator;
import io.sluice.core.internal.eval.OverLimitException;
import io.sluice.core.internal.explain.FieldCheck;
import io.sluice.core.internal.explain.PlanDescription;
import io.sluice.core.internal.plan.Plan;
import io.sluice.core.internal.syntax.Expr;
import io.sluice.core.internal.syntax.TopicPattern;
import io.sluice.core.internal.value.Texts;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Checks filters against recent events for one request, to say why they may match less than they were meant to. */
final class Diagnosis {
    private static final int MAX_FINDINGS = 10;
    private static final int MAX_TOPIC_LENGTH = 80;

    /** A brief check stops after this many events if they show nothing wrong. */
    private static final int FIRST_CHECKED = 4;

    private static final int BRIEFLY_CHECKED = 128;

    /** {@link FieldCheck} keeps its first few events parsed, to guess names from. */
    private static final int KEPT_EVENTS = 8;

    private static final int MAX_KEPT_BYTES = 512 << 10;

    /** After this long, a pass over the events begins no other. {@link WorkLimit} bounds the work on each. */
    private static final long MAX_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    private final Clock clock;
    private final WorkLimit limit;

    Diagnosis(Clock clock, WorkLimit limit) {
        this.clock = clock;
        this.limit = limit;
    }

    /** Throws {@link OverLimitException}, as all that is done with the filter may. */
    Expr parse(String filter) {
        return limit.parse(filter);
    }

    boolean matches(Expr filter, Samples.Entry event) {
        return new Evaluator(event.scope(), limit).matches(filter);
    }

    /** The findings for one filter of many in a list. */
    List<Json> briefly(Expr filter, List<Samples.Entry> events, Samples samples) {
        List<Json> findings = findings(filter, events.subList(0, Math.min(events.size(), FIRST_CHECKED)), samples);
        return findings.isEmpty() || events.size() <= FIRST_CHECKED
                ? findings
                : findings(filter, events.subList(0, Math.min(events.size(), BRIEFLY_CHECKED)), samples);
    }

    /** Stands for the findings of a filter that could not be checked. */
    static List<Json> tooCostly(OverLimitException passed) {
        return List.of(finding("", "too_costly", WorkLimit.reason(passed)));
    }

    /** For a reader of a filter set that does not exist, or has no filters. */
    static Json noFilters(String message) {
        return finding("", "no_filters", message);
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
                fitToKeep(events),
                entry -> check.see(entry.scope(), "on " + Texts.abbreviate(entry.sample.topic(), MAX_TOPIC_LENGTH)));
        return check.findings("recent event (of " + seen + ")", MAX_FINDINGS).stream()
                .map(found -> finding(found.field(), found.problem().name().toLowerCase(Locale.ROOT), found.message()))
                .toList();
    }

    /** Adds how the filter is indexed, how many of the events it matches, and the findings. */
    Json inFull(Json report, Expr filter, String topicPattern, List<Samples.Entry> events, Samples samples) {
        int[] matched = {0};
        int tried = forSome(events, entry -> matched[0] += matches(filter, entry) ? 1 : 0);
        return report.with(
                        "plan",
                        PlanDescription.of(
                                Plan.compile(TopicPattern.parse(topicPattern).and(filter))))
                .with("recent", new Json().with("events", tried).with("matches", matched[0]))
                .with("findings", findings(filter, events, samples));
    }

    /** Runs the action on events until the time is up, and returns on how many. The first is always begun. */
    int forSome(List<Samples.Entry> events, Consumer<Samples.Entry> action) {
        long start = clock.nanoTime();
        int done = 0;
        while (done < events.size() && (done == 0 || clock.nanoTime() - start < MAX_NANOS)) {
            action.accept(events.get(done++));
        }
        return done;
    }

    /** Leaves out those among the first events that would take too much memory together. */
    private static List<Samples.Entry> fitToKeep(List<Samples.Entry> events) {
        List<Samples.Entry> fitting = new ArrayList<>();
        long keptBytes = 0;
        for (Samples.Entry event : events) {
            if (fitting.isEmpty() || fitting.size() >= KEPT_EVENTS || keptBytes + event.bytes() <= MAX_KEPT_BYTES) {
                fitting.add(event);
                keptBytes += event.bytes();
            }
        }
        return fitting;
    }

    private static Json finding(String field, String problem, String message) {
        return new Json().with("field", field).with("problem", problem).with("message", message);
    }
}
