package io.sluice.core.internal.syntax;

import java.util.List;

/** Where a value is found in an event. */
public record FieldPath(Root root, List<Step> steps) implements Expr {
    public static final FieldPath TOPIC = new FieldPath(Root.TOPIC, List.of());

    public enum Root {
        BODY_THEN_HEADERS,
        BODY,
        HEADERS,
        TOPIC,
        /** The element that the innermost ANY is looking at. */
        ELEMENT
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

    /** The path of the first {@code length} steps. */
    public FieldPath prefix(int length) {
        return new FieldPath(root, List.copyOf(steps.subList(0, length)));
    }
}
