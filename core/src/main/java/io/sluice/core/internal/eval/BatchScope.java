package io.sluice.core.internal.eval;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.core.internal.read.Descent;
import io.sluice.core.internal.read.EventBatch;
import io.sluice.core.internal.read.JsonTrees;
import io.sluice.core.internal.read.TypedProperties;
import io.sluice.core.internal.syntax.FieldPath;
import io.sluice.core.internal.util.Bytes;
import io.sluice.core.internal.util.Meter;
import io.sluice.core.internal.value.Value;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Finds what {@link EventScope} does, in an event where it lies in its batch, and parses only what is asked for. */
final class BatchScope implements Scope {
    private final EventBatch events;
    private final int event;
    private final Meter meter;
    private final JsonTrees trees;
    private final Map<String, Value> headers = new HashMap<>();
    private JsonTrees.@Nullable Body body;
    private JsonTrees.@Nullable Body properties;
    private @Nullable Value topic;

    BatchScope(EventBatch events, int event, Meter meter) {
        this.events = events;
        this.event = event;
        this.meter = meter;
        this.trees = new JsonTrees(meter);
        meter.onTrim(() -> {
            headers.clear();
            body = null;
            properties = null;
            topic = null;
        });
    }

    @Override
    public Value resolve(FieldPath path) {
        return switch (path.root()) {
            case TOPIC -> Descent.follow(topic(), path.steps(), 0, meter);
            case WHOLE_BODY -> Descent.follow(body().value(), path.steps(), 0, meter);
            case STRINGS -> body().strings();
            case CLOCK -> Value.Num.of(events.timeMillis(event));
            default -> field(path);
        };
    }

    private Value field(FieldPath path) {
        if (!(path.steps().get(0) instanceof FieldPath.Name first)) {
            return Value.MISSING;
        }
        meter.step(1 + first.name().length() / 64);
        if (path.root() == FieldPath.Root.PROPERTIES) {
            Value property = property(first.name());
            return Descent.follow(property == Value.MISSING ? member(first.name()) : property, path.steps(), 1, meter);
        }
        Value start = path.root() == FieldPath.Root.HEADERS ? Value.MISSING : member(first.name());
        if (start == Value.MISSING && path.root() != FieldPath.Root.BODY) {
            start = headers.computeIfAbsent(first.name(), this::header);
        }
        return Descent.follow(start, path.steps(), 1, meter);
    }

    private Value property(String name) {
        int length = TypedProperties.length(events, event);
        if (length == 0) {
            Value aliased = headers.computeIfAbsent(TypedProperties.JMS_HEADERS.getOrDefault(name, name), this::header);
            return aliased != Value.MISSING ? aliased : headers.computeIfAbsent(name, this::header);
        }
        if (properties == null) {
            properties = trees.keptBody(events.data(), TypedProperties.end(events, event) - length, length);
        }
        return properties.value() instanceof Value.Obj object
                ? object.members().getOrDefault(name, Value.MISSING)
                : Value.MISSING;
    }

    private Value topic() {
        if (topic == null) {
            topic = new Value.Text(trees.keptText(events.data(), events.topicAt(event), events.topicLength(event)));
        }
        return topic;
    }

    private JsonTrees.Body body() {
        if (body == null) {
            body = trees.keptBody(events.data(), events.bodyAt(event), events.bodyLength(event));
        }
        return body;
    }

    private Value member(String name) {
        Value value = body().value() instanceof Value.Obj object
                ? object.members().getOrDefault(name, Value.MISSING)
                : Value.MISSING;
        return events.isRow(event) ? EventScope.asCell(value) : value;
    }

    /** The last of a repeated header counts. Names are compared as bytes, so one that is not UTF-8 is never found. */
    private Value header(String name) {
        byte[] wanted = name.getBytes(UTF_8);
        meter.step(4L + events.endOfHeaders(event) - events.firstHeader(event));
        meter.keep(JsonTrees.MEMBER_BYTES);
        for (int header = events.endOfHeaders(event) - 1; header >= events.firstHeader(event); header--) {
            if (Bytes.equal(wanted, events.data(), events.nameAt(header), events.nameLength(header))) {
                return new Value.Untyped(
                        trees.keptText(events.data(), events.valueAt(header), events.valueLength(header)));
            }
        }
        return Value.MISSING;
    }
}
