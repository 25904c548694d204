package io.sluice.core.internal.syntax;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where a value is found in an event. */
public record FieldPath(Root root, List<Step> steps) implements Expr {
    public static final FieldPath TOPIC = new FieldPath(Root.TOPIC, List.of());

    public static final FieldPath WHOLE_BODY = new FieldPath(Root.WHOLE_BODY, List.of());
    public static final FieldPath STRINGS = new FieldPath(Root.STRINGS, List.of());
    public static final FieldPath CLOCK = new FieldPath(Root.CLOCK, List.of());

    public enum Root {
        BODY_THEN_HEADERS,
        /** {@code $body.x}: a field of a body that is an object. */
        BODY,
        /** {@code $body} alone or before a subscript: the body as a value of any kind. */
        WHOLE_BODY,
        /** An array of every string value in the body, which is what CONTAINS_WORD sees of {@code $body}. */
        STRINGS,
        /** When the event was received, in milliseconds since 1970. */
        CLOCK,
        HEADERS,
        /** {@code $property.x}: a message's property, and else the body's field. JMS selectors name these. */
        PROPERTIES,
        TOPIC,
        /** The element that the innermost ANY is looking at. */
        ELEMENT,
        /** A value that an {@link Extension} gives. The first step is its name, with the {@code $}. No filter has one. */
        VARIABLE
    }

    public sealed interface Step {}

    public record Name(String name) implements Step {}

    public record Index(int index) implements Step {}

    /** {@code [*]}. It is kept only before an index, since elsewhere a path stands for every element anyway. */
    public record Each() implements Step {}

    @Override
    public List<Expr> children() {
        return List.of();
    }

    // Written out, since the generated pair showed in the time to load filters.
    @Override
    public int hashCode() {
        int hash = root.name().hashCode();
        for (int i = 0; i < steps.size(); i++) {
            hash = 31 * hash
                    + (steps.get(i) instanceof Name name
                            ? name.name.hashCode()
                            : steps.get(i).hashCode());
        }
        return hash;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        if (this == other) {
            return true;
        }
        if (!(other instanceof FieldPath path) || root != path.root || steps.size() != path.steps.size()) {
            return false;
        }
        for (int i = 0; i < steps.size(); i++) {
            if (!(steps.get(i) instanceof Name name
                    ? path.steps.get(i) instanceof Name same && name.name.equals(same.name)
                    : steps.get(i).equals(path.steps.get(i)))) {
                return false;
            }
        }
        return true;
    }

    /** The path of the first {@code length} steps. */
    public FieldPath prefix(int length) {
        return new FieldPath(root, List.copyOf(steps.subList(0, length)));
    }
}
