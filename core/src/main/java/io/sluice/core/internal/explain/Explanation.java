package io.sluice.core.internal.explain;

import io.sluice.core.Event;
import io.sluice.core.internal.eval.Evaluator;
import io.sluice.core.internal.eval.EventScope;
import io.sluice.core.internal.eval.Truth;
import io.sluice.core.internal.syntax.Expr;
import io.sluice.core.internal.syntax.FieldPath;
import io.sluice.core.internal.syntax.Printer;
import io.sluice.core.internal.util.Meter;
import io.sluice.core.internal.value.JsonValues;
import io.sluice.core.internal.value.Texts;
import io.sluice.core.internal.value.Value;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Each condition of a filter, with the values that it saw in one event and its result. */
public final class Explanation {
    /**
     * A condition, or a remark on the one above it.
     *
     * @param result null for a remark
     */
    public record Line(int depth, @Nullable Truth result, String text) {}

    private static final int MAX_VALUE_LENGTH = 80;
    private static final int MAX_CONDITION_LENGTH = 160;
    private static final int MAX_ELEMENTS_SHOWN = 5;

    private final Expr filter;
    private final Event event;
    private final Evaluator evaluator;

    public Explanation(Expr filter, Event event) {
        this(filter, event, new Meter());
    }

    /** Its methods throw whatever the meter does. */
    public Explanation(Expr filter, Event event, Meter meter) {
        this.filter = filter;
        this.event = event;
        this.evaluator = new Evaluator(new EventScope(event, meter), meter);
    }

    public Truth result() {
        return evaluator.test(filter);
    }

    /** Null for a body that is a JSON object. */
    public @Nullable String whyNoFields() {
        byte[] body = event.body();
        return JsonValues.parse(body, 0, body.length) instanceof Value.Obj
                ? null
                : "The body has no fields: "
                        + Objects.requireNonNullElse(JsonValues.fault(body, 0, body.length), "it is not a JSON object");
    }

    public List<Line> lines() {
        List<Line> lines = new ArrayList<>();
        describe(filter, evaluator, 0, lines);
        return lines;
    }

    /** The left side of each of the filter's comparisons, on one line. */
    public String values() {
        Set<String> values = new LinkedHashSet<>();
        collectValues(filter, values);
        return String.join(", ", values);
    }

    private void collectValues(Expr condition, Set<String> values) {
        if (isConnective(condition)) {
            condition.children().forEach(child -> collectValues(child, values));
        } else {
            Expr subject = condition.children().get(0);
            values.add((subject instanceof Expr.Call call ? call.function() : Printer.print(subject)) + " is "
                    + show(evaluator.value(subject)));
        }
    }

    private void describe(Expr condition, Evaluator scope, int depth, List<Line> lines) {
        Truth truth = scope.test(condition);
        if (isConnective(condition)) {
            lines.add(new Line(
                    depth, truth, condition instanceof Expr.And ? "AND" : condition instanceof Expr.Or ? "OR" : "NOT"));
            condition.children().forEach(child -> describe(child, scope, depth + 1, lines));
            return;
        }
        lines.add(new Line(depth, truth, Texts.abbreviate(Printer.print(condition), MAX_CONDITION_LENGTH)));
        Set<String> remarks = new LinkedHashSet<>();
        if (!(condition instanceof Expr.Any)) {
            condition.children().forEach(operand -> addValues(operand, true, scope, remarks));
        }
        if (truth != Truth.TRUE) {
            new Hints(scope).on(condition).forEach(hint -> remarks.add("hint: " + hint));
        }
        remarks.forEach(remark -> lines.add(new Line(depth + 1, null, remark)));
        if (condition instanceof Expr.Any any) {
            describeElements(any, scope, depth + 1, lines);
        }
    }

    private void describeElements(Expr.Any any, Evaluator scope, int depth, List<Line> lines) {
        Value source = scope.value(any.array());
        List<Value> elements = source instanceof Value.Array array
                ? array.elements()
                : source instanceof Value.Nothing ? List.of() : List.of(source);
        int met = IntStream.range(0, elements.size())
                .filter(i -> scope.at(elements.get(i)).matches(any.condition()))
                .findFirst()
                .orElse(-1);
        for (int i = Math.max(0, met); i < (met >= 0 ? met + 1 : Math.min(elements.size(), MAX_ELEMENTS_SHOWN)); i++) {
            lines.add(new Line(depth, null, "element " + (i + 1) + " of " + elements.size() + ":"));
            describe(any.condition(), scope.at(elements.get(i)), depth + 1, lines);
        }
    }

    /** Those of the fields in an operand, and then its own. */
    private static void addValues(Expr operand, boolean isWhole, Evaluator scope, Set<String> remarks) {
        if (!(operand instanceof Expr.Logical)) {
            operand.children().forEach(part -> addValues(part, false, scope, remarks));
        }
        if (operand instanceof FieldPath || (isWhole && !(operand instanceof Expr.Literal))) {
            Value value = scope.value(operand);
            boolean unknown = value == Value.MISSING && !(operand instanceof FieldPath);
            remarks.add(Texts.abbreviate(Printer.print(operand), MAX_CONDITION_LENGTH) + " is "
                    + (unknown ? "UNKNOWN" : show(value)));
        }
    }

    private static boolean isConnective(Expr condition) {
        return (condition instanceof Expr.And && !condition.children().isEmpty())
                || condition instanceof Expr.Or
                || condition instanceof Expr.Not;
    }

    private static String show(Value value) {
        return value instanceof Value.Nothing
                ? value.toString().toLowerCase(Locale.ROOT)
                : Texts.abbreviate(Printer.print(value), MAX_VALUE_LENGTH);
    }
}
