package io.sluice.core.internal.read;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.sluice.core.internal.syntax.FieldPath;
import io.sluice.core.internal.syntax.FieldPath.Step;
import io.sluice.core.internal.util.Bytes;
import java.util.function.Consumer;
import org.agrona.collections.Int2ObjectHashMap;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** A path that some filter names, or a prefix of one: a node of the {@link Schema}'s trie. */
public final class Field {
    final FieldPath path;
    final int slot;
    final @Nullable Field parent;

    /** How many times filters name this very path. If none does, it is read only as far as its children need. */
    int users;

    /** {@code $body.x}, for the field {@code x}. It reads the same value, but never falls back to a header. */
    @Nullable
    Field bodyOnly;

    @Nullable
    Field each;

    private final byte[] name;
    private @Nullable Long2ObjectHashMap<Field> members;

    /** A bit for the length of each member's name, modulo 64, which spares most other names the lookup. Bits outlive their members. */
    private long memberLengths;

    private @Nullable Field nextWithSameKey;
    private @Nullable Int2ObjectHashMap<Field> elements;

    Field(FieldPath path, int slot, @Nullable Field parent) {
        this.path = path;
        this.slot = slot;
        this.parent = parent;
        this.name = lastStep() instanceof FieldPath.Name step ? step.name().getBytes(UTF_8) : new byte[0];
    }

    /** The number under which this field's values stand in {@link FieldColumns}. */
    public int slot() {
        return slot;
    }

    public FieldPath path() {
        return path;
    }

    /** Null for a root, whose slot is the same in every schema. */
    public @Nullable Field parent() {
        return parent;
    }

    /** Whether an array in the parent makes this field stand for what it finds in every element. */
    boolean spreadsOverParent() {
        return !isBodyOnly() && !(lastStep() instanceof FieldPath.Index);
    }

    boolean hasMembers() {
        return members != null;
    }

    boolean isUnused() {
        return users == 0 && members == null && elements == null && each == null && bodyOnly == null;
    }

    @Nullable
    Field member(byte[] bytes, int at, int length) {
        Field member = members == null || (memberLengths >>> length & 1) == 0
                ? null
                : members.get(Bytes.key(bytes, at, length));
        while (member != null && length > Bytes.MAX_EXACT_KEY_LENGTH && !Bytes.equal(member.name, bytes, at, length)) {
            member = member.nextWithSameKey;
        }
        return member;
    }

    @Nullable
    Field element(int index) {
        return elements == null ? null : elements.get(index);
    }

    /** Visits the children that {@link #spreadsOverParent}. */
    void forEachSpreadingChild(Consumer<Field> action) {
        if (each != null) {
            action.accept(each);
        }
        if (members != null) {
            // Not the map's iterator, which it shares among threads.
            members.forEachLong((key, first) -> {
                for (Field member = first; member != null; member = member.nextWithSameKey) {
                    action.accept(member);
                }
            });
        }
    }

    void forEachInSubtree(Consumer<Field> action) {
        action.accept(this);
        forEachSpreadingChild(child -> child.forEachInSubtree(action));
        if (elements != null) {
            elements.forEachInt((index, child) -> child.forEachInSubtree(action));
        }
    }

    void attach(Field child) {
        if (child.isBodyOnly()) {
            bodyOnly = child;
        } else if (child.lastStep() instanceof FieldPath.Index step) {
            elements = elements == null ? new Int2ObjectHashMap<>() : elements;
            elements.put(step.index(), child);
        } else if (child.lastStep() instanceof FieldPath.Each) {
            each = child;
        } else {
            // Sparse, because most lookups are for names that no filter wants.
            members = members == null ? new Long2ObjectHashMap<>(8, 0.4f) : members;
            child.nextWithSameKey = members.put(child.key(), child);
            memberLengths |= 1L << child.name.length;
        }
    }

    void detach(Field child) {
        if (child.isBodyOnly()) {
            bodyOnly = null;
        } else if (child.lastStep() instanceof FieldPath.Index step) {
            requireNonNull(elements).remove(step.index());
            elements = elements.isEmpty() ? null : elements;
        } else if (child.lastStep() instanceof FieldPath.Each) {
            each = null;
        } else {
            detachMember(requireNonNull(members), child);
        }
    }

    private void detachMember(Long2ObjectHashMap<Field> table, Field child) {
        for (Field other = table.remove(child.key()); other != null; ) {
            Field next = other.nextWithSameKey;
            if (other.slot != child.slot) {
                other.nextWithSameKey = table.put(other.key(), other);
            }
            other = next;
        }
        if (table.isEmpty()) {
            members = null;
            memberLengths = 0;
        } else if (table.size() < table.capacity() / 16) {
            table.compact();
        }
    }

    private boolean isBodyOnly() {
        return path.root() == FieldPath.Root.BODY;
    }

    private long key() {
        return Bytes.key(name, 0, name.length);
    }

    private @Nullable Step lastStep() {
        return path.steps().isEmpty() ? null : path.steps().get(path.steps().size() - 1);
    }
}
