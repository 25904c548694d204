package io.sluice.core.internal.read;

import io.sluice.core.internal.eval.Descent;
import io.sluice.core.internal.eval.Scope;
import io.sluice.core.internal.syntax.FieldPath;
import io.sluice.core.internal.value.Value;
import org.jspecify.annotations.Nullable;

/**
 * Shows the evaluator one event of a batch of columns, so that a residual is checked without reading the body again.
 * Only an array that the residual goes into is parsed, once for the event. One thread owns a scope.
 */
public final class ColumnScope implements Scope {
    private static final int ABSENT = -1;

    private final Schema schema;
    private FieldColumns columns = new FieldColumns();
    private int event;

    // Filled on first use, since most events reach no residual. A slot's entry counts if its stamp is the event's.
    private long stamp;
    private long indexedStamp;
    private long[] stamps = new long[0];
    private int[] firstEntries = new int[0];
    private @Nullable Value[] values = new Value[0];

    public ColumnScope(Schema schema) {
        this.schema = schema;
    }

    public void moveTo(FieldColumns columns, int event) {
        this.columns = columns;
        this.event = event;
        stamp++;
    }

    @Override
    public Value resolve(FieldPath path) {
        Field field = schema.field(path);
        Field array = outermostArrayAbove(field);
        return array == null
                ? valueOf(field)
                : Descent.follow(
                        valueOf(array), field.path.steps(), array.path.steps().size());
    }

    /** Whether the field is an array, or its path goes through one. */
    public boolean meetsArray(Field field) {
        return isArray(field) || outermostArrayAbove(field) != null;
    }

    /** Whether the field's first value is there and is not null. */
    public boolean hasValue(Field field) {
        int entry = firstEntry(field);
        return entry != ABSENT && columns.kind(entry) != FieldColumns.NULL;
    }

    private @Nullable Field outermostArrayAbove(Field field) {
        Field outermost = null;
        for (Field child = field; child.parent != null; child = child.parent) {
            if (child.spreadsOverParent() && isArray(child.parent)) {
                outermost = child.parent;
            }
        }
        return outermost;
    }

    private boolean isArray(Field field) {
        int entry = firstEntry(field);
        return entry != ABSENT && columns.kind(entry) == FieldColumns.ARRAY;
    }

    private Value valueOf(Field field) {
        int entry = firstEntry(field);
        if (entry == ABSENT) {
            return Value.MISSING;
        }
        Value value = values[field.slot];
        if (value == null) {
            value = columns.value(entry);
            values[field.slot] = value;
        }
        return value;
    }

    private int firstEntry(Field field) {
        if (indexedStamp != stamp) {
            index();
        }
        return stamps[field.slot] == stamp ? firstEntries[field.slot] : ABSENT;
    }

    private void index() {
        int slots = schema.slotLimit();
        if (stamps.length < slots || stamps.length > slots * 8) {
            stamps = new long[slots * 2];
            firstEntries = new int[slots * 2];
            values = new Value[slots * 2];
        }
        for (int entry = columns.endOfEntries(event) - 1; entry >= columns.firstEntry(event); entry--) {
            int slot = columns.slot(entry);
            if (slot < slots) {
                stamps[slot] = stamp;
                firstEntries[slot] = entry;
                values[slot] = null;
            }
        }
        indexedStamp = stamp;
    }
}
