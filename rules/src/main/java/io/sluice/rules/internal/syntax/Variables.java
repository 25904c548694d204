package io.sluice.rules.internal.syntax;

import io.sluice.core.internal.syntax.Expr;
import io.sluice.core.internal.syntax.FieldPath;
import io.sluice.core.internal.syntax.FieldPath.Name;
import io.sluice.core.internal.syntax.FieldPath.Root;
import io.sluice.core.internal.syntax.FieldPath.Step;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The paths that stand for what a rule knows beside the event. */
public final class Variables {
    public static final FieldPath MATCH = of(new Name("$match"));
    public static final FieldPath WINDOW_START = of(new Name("$window"), new Name("start"));
    public static final FieldPath WINDOW_END = of(new Name("$window"), new Name("end"));

    static final Name FIRST = new Name("$first");

    private static final Name AGGREGATE = new Name("$aggregate");

    private Variables() {}

    /** The result of the statement's aggregate with that index. */
    static FieldPath aggregate(int index) {
        return of(AGGREGATE, new FieldPath.Index(index));
    }

    /** The index that was given to {@link #aggregate}, or -1 for another path. */
    public static int aggregateOf(FieldPath path) {
        return path.root() == Root.VARIABLE && path.steps().get(0).equals(AGGREGATE)
                ? ((FieldPath.Index) path.steps().get(1)).index()
                : -1;
    }

    /** For {@code $first.x}, the path to look up in the earlier event. Null for any other path. */
    public static @Nullable FieldPath inFirstEvent(FieldPath path) {
        if (path.root() != Root.VARIABLE || !path.steps().get(0).equals(FIRST)) {
            return null;
        }
        List<Step> steps = path.steps().subList(1, path.steps().size());
        List<Step> rest = List.copyOf(steps.subList(1, steps.size()));
        return switch (((Name) steps.get(0)).name()) {
            case "$topic" -> new FieldPath(Root.TOPIC, rest);
            case "$header" -> new FieldPath(Root.HEADERS, rest);
            case "$body" ->
                new FieldPath(!rest.isEmpty() && rest.get(0) instanceof Name ? Root.BODY : Root.WHOLE_BODY, rest);
            case "$match" -> MATCH;
            default -> new FieldPath(Root.BODY_THEN_HEADERS, List.copyOf(steps));
        };
    }

    /** Whether an event gives the path its value, together with the filter that it matched. */
    public static boolean isOfEvent(FieldPath path) {
        return path.root() != Root.VARIABLE || path.equals(MATCH);
    }

    public static boolean occurIn(Expr expr) {
        return expr instanceof FieldPath path
                ? path.root() == Root.VARIABLE
                : expr.children().stream().anyMatch(Variables::occurIn);
    }

    static boolean hasAggregate(Expr expr) {
        return expr instanceof FieldPath path
                ? aggregateOf(path) >= 0
                : expr.children().stream().anyMatch(Variables::hasAggregate);
    }

    private static FieldPath of(Step... steps) {
        return new FieldPath(Root.VARIABLE, List.of(steps));
    }
}
