package io.sluice.core.internal.eval;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.core.Event;
import io.sluice.core.internal.read.Descent;
import io.sluice.core.internal.read.LenientBody;
import io.sluice.core.internal.read.TypedProperties;
import io.sluice.core.internal.syntax.FieldPath;
import io.sluice.core.internal.util.Meter;
import io.sluice.core.internal.value.JsonValues;
import io.sluice.core.internal.value.Texts;
import io.sluice.core.internal.value.Value;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** An event parsed whole: the plain way to find its values. */
public final class EventScope implements Scope {
    private final byte[] json;
    private final Value wholeBody;
    private final Value.Obj fields;
    private final Value.Obj headers;
    private final Value topic;
    private final Value time;
    private final Meter meter;
    private @Nullable Value strings;

    public EventScope(Event event) {
        this(event, new Meter());
    }

    /** For an event that is received now. */
    public EventScope(Event event, Meter meter) {
        this(event, System.currentTimeMillis(), meter);
    }

    /** Charges the meter for each field that is looked up, and for each element of the array that it may be. */
    public EventScope(Event event, long timeMillis, Meter meter) {
        this.meter = meter;
        Map<String, Value> untyped = new LinkedHashMap<>();
        event.headers()
                .forEach((name, value) ->
                        untyped.put(Texts.wellFormed(name), new Value.Untyped(Texts.wellFormed(value))));
        byte[] body = event.body();
        Value strict = JsonValues.parse(body, 0, body.length);
        LenientBody lenient = strict == Value.MISSING ? LenientBody.read(body, 0, body.length, meter) : null;
        this.json = lenient == null ? body : lenient.toArray();
        this.wholeBody = lenient == null
                ? strict
                : lenient.isText()
                        ? new Value.Untyped(new String(json, UTF_8))
                        : JsonValues.parse(json, 0, json.length);
        this.fields = fieldsOf(wholeBody, event.format() == Event.Format.ROW);
        this.headers = new Value.Obj(untyped);
        this.topic = new Value.Text(Texts.wellFormed(event.topic()));
        this.time = Value.Num.of(timeMillis);
    }

    @Override
    public Value resolve(FieldPath path) {
        Value start = switch (path.root()) {
            case BODY_THEN_HEADERS ->
                path.steps().get(0) instanceof FieldPath.Name first
                                && !fields.members().containsKey(first.name())
                        ? headers
                        : fields;
            case BODY -> fields;
            case WHOLE_BODY -> wholeBody;
            case STRINGS -> strings();
            case CLOCK -> time;
            case HEADERS -> headers;
            case PROPERTIES -> holderOfProperty(path);
            case TOPIC -> topic;
            case ELEMENT, VARIABLE -> Value.MISSING;
        };
        long mark = meter.mark();
        Value found = Descent.follow(start, path.steps(), 0, meter);
        meter.releaseTo(mark);
        meter.step(found instanceof Value.Array array ? 1 + array.items().size() : 1);
        return found;
    }

    private Value strings() {
        if (strings == null) {
            strings = wholeBody == Value.MISSING
                    ? wholeBody
                    : new Value.Array(
                            wholeBody instanceof Value.Untyped ? List.of(wholeBody) : JsonValues.strings(json), false);
        }
        return strings;
    }

    private static Value.Obj fieldsOf(Value body, boolean isRow) {
        if (!(body instanceof Value.Obj object)) {
            return new Value.Obj(Map.of());
        }
        if (!isRow) {
            return object;
        }
        Map<String, Value> cells = new LinkedHashMap<>(object.members());
        cells.replaceAll((name, value) -> asCell(value));
        cells.values().removeIf(cell -> cell == Value.MISSING);
        return new Value.Obj(cells);
    }

    /** In a row, strings are untyped and empty ones are missing. */
    static Value asCell(Value value) {
        if (value instanceof Value.Text text) {
            return text.value().isEmpty() ? Value.MISSING : new Value.Untyped(text.value());
        }
        return value;
    }

    /** An {@link Event} has only headers for properties. */
    private Value holderOfProperty(FieldPath path) {
        if (!(path.steps().get(0) instanceof FieldPath.Name first)) {
            return fields;
        }
        Value aliased = headers.members().get(TypedProperties.JMS_HEADERS.getOrDefault(first.name(), first.name()));
        return aliased != null
                ? new Value.Obj(Map.of(first.name(), aliased))
                : headers.members().containsKey(first.name()) ? headers : fields;
    }
}
