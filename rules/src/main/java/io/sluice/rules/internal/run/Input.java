package io.sluice.rules.internal.run;

import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.codec.RecordWriter;
import io.sluice.core.internal.value.Value;
import io.sluice.rules.internal.state.Key;
import io.sluice.rules.internal.state.Values;
import org.jspecify.annotations.Nullable;

/** What a statement needs of one event, or of one of its matches in a set. It holds on to nothing else of the event. */
public final class Input {
    static final Value[] NO_VALUES = {};

    /** In microseconds since 1970. */
    long time;

    Key key = Key.NONE;

    /** The values of ON CHANGE OF. */
    Key watched = Key.NONE;

    /** The values of {@link Layout#paths}. */
    Value[] fields = NO_VALUES;

    /** One for each aggregate. */
    Value[] arguments = NO_VALUES;

    /** Only for {@code SELECT *}. */
    byte @Nullable [] body;

    boolean isRow;
    boolean passesWhere;
    boolean mayFollow;
    long offset;
    int hops;

    Input() {}

    /** Says where the event is stored, and how many rules it has come through. Returns this input. */
    public Input storedAt(long eventOffset, int eventHops) {
        offset = eventOffset;
        hops = eventHops;
        return this;
    }

    /** In microseconds since 1970. */
    public long time() {
        return time;
    }

    public Key key() {
        return key;
    }

    /** For an input that was read elsewhere, and has its time of arrival here. Returns this input. */
    public Input arrivedAt(long micros) {
        time = micros;
        return this;
    }

    public static Input read(RecordReader in) {
        Input input = new Input();
        input.time = in.signed();
        input.key = Key.read(in);
        input.watched = Key.read(in);
        input.fields = Values.readAll(in);
        input.arguments = Values.readAll(in);
        input.body = in.flag() ? in.bytes() : null;
        input.isRow = in.flag();
        input.passesWhere = in.flag();
        input.mayFollow = in.flag();
        return input.storedAt(in.number(), in.intNumber());
    }

    public RecordWriter write(RecordWriter out) {
        key.write(out.signed(time));
        watched.write(out);
        Values.write(fields, out);
        Values.write(arguments, out);
        out.flag(body != null);
        if (body != null) {
            out.bytes(body);
        }
        return out.flag(isRow).flag(passesWhere).flag(mayFollow).number(offset).number(hops);
    }

    long size() {
        return 64 + Values.size(fields) + (body == null ? 0 : body.length);
    }
}
