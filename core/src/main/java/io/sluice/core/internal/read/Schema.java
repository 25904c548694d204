package io.sluice.core.internal.read;

import static java.util.Objects.requireNonNull;

import io.sluice.core.internal.syntax.FieldPath;
import io.sluice.core.internal.syntax.FieldPath.Root;
import io.sluice.core.internal.util.IdTable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/** The fields that filters name, each forgotten with its last user. It must not change while it is being read. */
public final class Schema {
    private final Map<FieldPath, Field> byPath = new HashMap<>();
    private final IdTable<Field> bySlot = new IdTable<>();

    final Field body = create(new FieldPath(Root.BODY_THEN_HEADERS, List.of()), null);
    final Field headers = create(new FieldPath(Root.HEADERS, List.of()), null);
    final Field topic = create(FieldPath.TOPIC, null);
    final Field wholeBody = create(FieldPath.WHOLE_BODY, null);
    final Field strings = create(FieldPath.STRINGS, null);
    final Field clock = create(FieldPath.CLOCK, null);
    final Field properties = create(new FieldPath(Root.PROPERTIES, List.of()), null);

    private final @Nullable ToIntFunction<FieldPath> givenSlots;

    /** Counts the fields that have come or gone. */
    long version;

    public Schema() {
        this.givenSlots = null;
    }

    /** A part of another schema, which says what the slots are, so that its columns can be used as they are. */
    public Schema(ToIntFunction<FieldPath> givenSlots) {
        this.givenSlots = givenSlots;
    }

    /** Has the path read from now on, until a {@link #release} for each call. */
    public Field acquire(FieldPath path) {
        Field field = node(canonical(path));
        field.users++;
        return field;
    }

    public void release(FieldPath path) {
        Field field = field(path);
        field.users--;
        for (; field.parent != null && field.isUnused(); field = field.parent) {
            field.parent.detach(field);
            byPath.remove(field.path);
            bySlot.remove(field.slot);
            version++;
        }
    }

    public boolean usesClock() {
        return clock.users > 0;
    }

    /** One more than the highest slot in use. */
    public int slotLimit() {
        return bySlot.limit();
    }

    /** The field of a slot that is in use. */
    public Field at(int slot) {
        return bySlot.get(slot);
    }

    /** Null for a slot that is not in use. */
    @Nullable
    Field findAt(int slot) {
        return slot < bySlot.limit() ? bySlot.find(slot) : null;
    }

    /** Null unless the path has been acquired. */
    public @Nullable Field find(FieldPath path) {
        Field field = byPath.get(canonical(path));
        return field == null || field.users == 0 ? null : field;
    }

    /** The field of a path that has been acquired. */
    Field field(FieldPath path) {
        return requireNonNull(byPath.get(canonical(path)));
    }

    /** A header has no parts, so {@code $body.a.b} and {@code a.b} are the same. */
    private static FieldPath canonical(FieldPath path) {
        return path.root() == Root.BODY && path.steps().size() > 1
                ? new FieldPath(Root.BODY_THEN_HEADERS, path.steps())
                : path;
    }

    private Field node(FieldPath path) {
        Field field = byPath.get(path);
        if (field == null) {
            Field parent = node(
                    path.root() == Root.BODY
                            ? new FieldPath(Root.BODY_THEN_HEADERS, path.steps())
                            : path.prefix(path.steps().size() - 1));
            field = create(path, parent);
            parent.attach(field);
        }
        return field;
    }

    private Field create(FieldPath path, @Nullable Field parent) {
        Field field = new Field(
                path, parent == null || givenSlots == null ? bySlot.nextId() : givenSlots.applyAsInt(path), parent);
        bySlot.put(field.slot, field);
        byPath.put(path, field);
        version++;
        return field;
    }
}
