package io.sluice.core.internal.read;

import static java.util.Objects.requireNonNull;

import io.sluice.core.internal.syntax.FieldPath;
import io.sluice.core.internal.util.Ints;
import io.sluice.core.internal.util.Meter;
import io.sluice.core.internal.value.Kinds;
import io.sluice.core.internal.value.LazyList;
import io.sluice.core.internal.value.Texts;
import io.sluice.core.internal.value.Value;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Shows the evaluator one event of a batch of columns, so that a residual is checked without reading the body again.
 * Only an array that the residual goes into is parsed, once for the event. One thread owns a scope.
 */
public final class ColumnScope {
    // What onlyEntry gives in place of an entry.
    public static final int NO_VALUE = -1;
    public static final int MEETS_ARRAY = -2;

    private static final int ABSENT = -1;
    private static final FieldColumns NO_COLUMNS = new FieldColumns();

    private final Schema schema;
    private final Meter meter;
    private final JsonTrees trees;
    private FieldColumns columns = NO_COLUMNS;
    private int event;

    // Filled on first use, since most events reach no residual. A slot's entry counts if its stamp is the event's.
    private long stamp;
    private long indexedStamp;
    private boolean hasArrays;
    private long[] stamps = new long[0];
    private int[] firstEntries = new int[0];
    private @Nullable Value[] values = new Value[0];
    private @Nullable String[] foldedTexts = new String[0];
    private final Ints slotsWithValues = new Ints(0);

    public ColumnScope(Schema schema) {
        this(schema, new Meter());
    }

    /** The meter is charged for the values that are resolved, until the next event. */
    public ColumnScope(Schema schema, Meter meter) {
        this.schema = schema;
        this.meter = meter;
        this.trees = new JsonTrees(meter);
        meter.onTrim(() -> moveTo(NO_COLUMNS, 0));
    }

    public void moveTo(FieldColumns columns, int event) {
        this.columns = columns;
        this.event = event;
        stamp++;
        if (slotsWithValues.size > 0) {
            for (int i = 0; i < slotsWithValues.size; i++) {
                values[slotsWithValues.items[i]] = null;
                foldedTexts[slotsWithValues.items[i]] = null;
            }
            slotsWithValues.size = 0;
            trees.forget();
        }
    }

    public Schema schema() {
        return schema;
    }

    public FieldColumns columns() {
        return columns;
    }

    /** The entry of a field that has one value, which is not null. */
    public int onlyEntry(Field field) {
        int entry = firstEntry(field);
        if (hasArrays && meetsArray(field)) {
            return MEETS_ARRAY;
        }
        return entry == ABSENT || columns.kind(entry) == FieldColumns.NULL ? NO_VALUE : entry;
    }

    /** For a field whose {@link #onlyEntry} is a text. It is decoded, and folded, once for the event. */
    public String text(Field field, boolean isFolded) {
        String text = requireNonNull(Kinds.text(valueOf(field)));
        if (!isFolded) {
            return text;
        }
        String folded = foldedTexts[field.slot];
        if (folded == null) {
            meter.step(text.length() / 4);
            folded = trees.keptText(Texts.fold(text));
            foldedTexts[field.slot] = folded;
        }
        return folded;
    }

    /** What a path that has been acquired finds in the event. */
    public Value resolve(FieldPath path) {
        return resolve(schema.field(path));
    }

    /** As {@link #resolve(FieldPath)}, for a caller that has looked the field up. */
    public Value resolve(Field field) {
        meter.step(2L * field.path.steps().size());
        Field array = outermostArrayAbove(field);
        return array == null
                ? valueOf(field)
                : Descent.follow(
                        valueOf(array), field.path.steps(), array.path.steps().size(), meter);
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

    /** Whether the entry is the first of its field, whose slot is still in use. */
    public boolean isFirstEntry(int entry) {
        Field field = schema.findAt(columns.slot(entry));
        return field != null && firstEntry(field) == entry;
    }

    /** For an entry that is the first of its field and an array, visits the fields that meet it and no array above it. */
    public void forEachFieldMeeting(int entry, Consumer<Field> action) {
        Field array = schema.at(columns.slot(entry));
        if (outermostArrayAbove(array) == null) {
            action.accept(array);
            array.forEachSpreadingChild(child -> child.forEachInSubtree(action));
        }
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
            slotsWithValues.add(field.slot);
            value = parse(entry);
            values[field.slot] = value;
        }
        return value;
    }

    private Value parse(int entry) {
        byte kind = columns.kind(entry);
        if (kind < FieldColumns.TEXT) {
            return columns.value(entry);
        }
        if (kind == FieldColumns.ARRAY && columns.slot(entry) == schema.strings.slot) {
            return new Value.Array(textsAfter(entry), false);
        }
        if (kind >= FieldColumns.OBJECT) {
            return trees.keptContainer(columns.bytes(entry), columns.bytesAt(entry), columns.bytesLength(entry));
        }
        String text = trees.keptText(columns.bytes(entry), columns.bytesAt(entry), columns.bytesLength(entry));
        return kind == FieldColumns.TEXT ? new Value.Text(text) : new Value.Untyped(text);
    }

    /** The body's strings are not one array in its JSON, but each has an entry. */
    private LazyList textsAfter(int array) {
        return new LazyList() {
            @Override
            public boolean anyMatch(Predicate<Value> test) {
                boolean passes = false;
                long mark = meter.mark();
                for (int entry = array + 1;
                        !passes && entry < columns.endOfEntries(event) && columns.slot(entry) == columns.slot(array);
                        entry++) {
                    meter.step(1);
                    passes = test.test(new Value.Text(Texts.decode(
                            columns.bytes(entry), columns.bytesAt(entry), columns.bytesLength(entry), meter)));
                    meter.releaseTo(mark);
                }
                return passes;
            }
        };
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
            foldedTexts = new String[slots * 2];
        }
        hasArrays = false;
        for (int entry = columns.endOfEntries(event) - 1; entry >= columns.firstEntry(event); entry--) {
            int slot = columns.slot(entry);
            hasArrays |= columns.kind(entry) == FieldColumns.ARRAY;
            if (slot < slots) {
                stamps[slot] = stamp;
                firstEntries[slot] = entry;
            }
        }
        indexedStamp = stamp;
    }
}
