package io.sluice.broker.internal.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.broker.internal.security.User;
import io.sluice.client.SluiceException;
import io.sluice.client.internal.Wire;
import io.sluice.core.Event;
import io.sluice.core.FilterSyntaxException;
import io.sluice.core.internal.explain.Explanation;
import io.sluice.core.internal.explain.FieldCheck;
import io.sluice.core.internal.plan.Plan;
import io.sluice.core.internal.syntax.TopicPattern;
import io.sluice.core.internal.value.JsonValues;
import io.sluice.core.internal.value.Kinds;
import io.sluice.core.internal.value.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** What the console asks about a filter that is being typed. */
final class Playground {
    private static final int MAX_EVENTS_SHOWN = 40;
    private static final int MAX_MATCHES_SOUGHT = 20;
    private static final int MAX_BYTES_SHOWN = 512 << 10;
    private static final int MAX_LINES = 500;

    private Playground() {}

    /** The filter's fault or its diagnosis, and recent events, each marked with whether it matches. */
    static Json check(String topicPattern, String filter, User viewer, Samples samples, Diagnosis diagnosis) {
        Diagnosis.Parsed condition;
        try {
            viewer.checkSubscribe(topicPattern);
            TopicPattern unused = TopicPattern.parse(topicPattern);
            condition = diagnosis.parse(filter);
        } catch (FilterSyntaxException e) {
            return new Json()
                    .with("error", e.reason())
                    .with("column", e.column())
                    .with("excerpt", e.excerpt());
        } catch (IllegalArgumentException | SluiceException e) {
            return new Json().with("error", e.getMessage());
        }
        List<Samples.Entry> events = samples.on(topicPattern, viewer);
        List<Json> shown = shown(events, condition, diagnosis);
        return diagnosis
                .inFull(new Json(), condition, FieldCheck.Absence.COMPARED, topicPattern, events, samples)
                .with("indexed", Plan.compile(topicPattern, filter).isIndexed())
                .with("events", shown);
    }

    /** The newest events, and after them older ones that match, so that a rare match can be looked at too. */
    private static List<Json> shown(List<Samples.Entry> events, Diagnosis.Parsed condition, Diagnosis diagnosis) {
        List<Json> shown = new ArrayList<>();
        int[] bytes = {0};
        int[] matched = {0};
        diagnosis.forSome(events, entry -> {
            boolean isAmongNewest = shown.size() < MAX_EVENTS_SHOWN;
            if (bytes[0] < MAX_BYTES_SHOWN && (isAmongNewest || matched[0] < MAX_MATCHES_SOUGHT)) {
                boolean matches = diagnosis.matches(condition, entry);
                if (isAmongNewest || matches) {
                    bytes[0] += entry.bytes();
                    matched[0] += matches ? 1 : 0;
                    shown.add(describe(entry).with("matches", matches));
                }
            }
        });
        return shown;
    }

    /**
     * {@code envelope} is an event as {@link #check} gives it. One without a time is received now. Its topic is held
     * against the envelope's {@code pattern}, if there is one.
     */
    static Json explain(String filter, byte[] envelope, long nowMillis, WorkLimit limit) {
        Map<String, Value> parts = JsonValues.parse(envelope, 0, envelope.length) instanceof Value.Obj object
                ? object.members()
                : Map.of();
        if (!(parts.get("topic") instanceof Value.Text topic && parts.get("body") instanceof Value.Text body)) {
            throw new SluiceException(
                    SluiceException.Code.BAD_REQUEST, false, "send an object with the texts topic and body");
        }
        Event event = Event.of(
                        body.value().getBytes(UTF_8),
                        Value.TRUE.equals(parts.get("row")) ? Event.Format.ROW : Event.Format.JSON)
                .withTopic(topic.value());
        if (parts.get("headers") instanceof Value.Obj headers
                && headers.members().size() <= Wire.MAX_HEADERS) {
            for (Map.Entry<String, Value> header : headers.members().entrySet()) {
                event = event.withHeader(header.getKey(), String.valueOf(Kinds.text(header.getValue())));
            }
        }
        long timeMillis = parts.get("time") instanceof Value.Num time && time.isLong() ? time.toLong() : nowMillis;
        try {
            boolean isOnTopic = !(parts.get("pattern") instanceof Value.Text pattern)
                    || TopicPattern.parse(pattern.value()).matches(topic.value());
            Explanation explanation = new Explanation(limit.parse(filter), event, timeMillis, limit);
            return new Json()
                    .with("result", explanation.result().name())
                    .with("on_topic", isOnTopic)
                    .with("note", explanation.remarkOnBody())
                    .with(
                            "lines",
                            explanation.lines().stream()
                                    .limit(MAX_LINES)
                                    .map(line -> new Json()
                                            .with("depth", line.depth())
                                            .with(
                                                    "result",
                                                    line.result() == null
                                                            ? null
                                                            : line.result().name())
                                            .with("text", line.text()))
                                    .toList());
        } catch (FilterSyntaxException e) {
            return new Json().with("error", e.reason());
        } catch (IllegalArgumentException e) {
            return new Json().with("error", e.getMessage());
        }
    }

    private static Json describe(Samples.Entry entry) {
        Event event = entry.event();
        return new Json()
                .with("number", entry.sample.number())
                .with("time", entry.sample.timeMillis())
                .with("topic", event.topic())
                .with("headers", event.headers())
                .with("row", event.format() == Event.Format.ROW)
                .with("body", new String(event.body(), UTF_8));
    }
}
