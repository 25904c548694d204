package io.sluice.core.internal.eval;

import io.sluice.core.Event;
import io.sluice.core.internal.read.Descent;
import io.sluice.core.internal.syntax.FieldPath;
import io.sluice.core.internal.util.Meter;
import io.sluice.core.internal.value.JsonValues;
import io.sluice.core.internal.value.Texts;
import io.sluice.core.internal.value.Value;
import java.util.LinkedHashMap;
import java.util.Map;

/** An event parsed whole: the plain way to find its values. */
public final class EventScope implements Scope {
    private final Value.Obj body;
    private final Value.Obj headers;
    private final Value topic;

    private final Meter meter;

    public EventScope(Event event) {
        this(event, new Meter());
    }

    /** Charges the meter for each field that is looked up, and for each element of the array that it may be. */
    public EventScope(Event event, Meter meter) {
        this.meter = meter;
        Map<String, Value> untyped = new LinkedHashMap<>();
        event.headers()
                .forEach((name, value) ->
                        untyped.put(Texts.wellFormed(name), new Value.Untyped(Texts.wellFormed(value))));
        this.body = JsonValues.fields(event.body(), event.format() == Event.Format.ROW);
        this.headers = new Value.Obj(untyped);
        this.topic = new Value.Text(Texts.wellFormed(event.topic()));
    }

    @Override
    public Value resolve(FieldPath path) {
        Value start = switch (path.root()) {
            case BODY_THEN_HEADERS ->
                path.steps().get(0) instanceof FieldPath.Name first
                                && !body.members().containsKey(first.name())
                        ? headers
                        : body;
            case BODY -> body;
            case HEADERS -> headers;
            case TOPIC -> topic;
            case ELEMENT -> Value.MISSING;
        };
        long mark = meter.mark();
        Value found = Descent.follow(start, path.steps(), 0, meter);
        meter.releaseTo(mark);
        meter.step(found instanceof Value.Array array ? 1 + array.items().size() : 1);
        return found;
    }
}
