package io.sluice.core.internal.explain;

import io.sluice.core.Event;
import io.sluice.core.internal.eval.Evaluator;
import io.sluice.core.internal.eval.EventScope;
import io.sluice.core.internal.eval.Truth;
import io.sluice.core.internal.syntax.Expr;
import io.sluice.core.internal.syntax.FieldPath;
import io.sluice.core.internal.syntax.Printer;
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
import java.util.stream.Stream;

/** Each condition of a filter, with the values that it saw in one event and its result. */
public final class Explanation {
    private static final int MAX_VALUE_LENGTH = 80;
    private static final int MAX_CONDITION_LENGTH = 160;
    private static final int MAX_ELEMENTS_SHOWN = 5;
    private static final String NO_RESULT = " ".repeat(9);

    private final Expr filter;
    private final Event event;
    private final Evaluator evaluator;

    public Explanation(Expr filter, Event event) {
        this.filter = filter;
        this.event = event;
        this.evaluator = new Evaluator(new EventScope(event));
    }

    public boolean matches() {
        return evaluator.matches(filter);
    }

    public List<String> lines() {
        List<String> lines = new ArrayList<>();
        byte[] body = event.body();
        if (!(JsonValues.parse(body, 0, body.length) instanceof Value.Obj)) {
            lines.add("The body has no fields: "
                    + Objects.requireNonNullElse(JsonValues.fault(body, 0, body.length), "it is not a JSON object"));
        }
        describe(filter, evaluator, "", lines);
        lines.add(
                matches()
                        ? "match"
                        : evaluator.test(filter) == Truth.UNKNOWN ? "no match (UNKNOWN does not match)" : "no match");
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

    private void describe(Expr condition, Evaluator scope, String indent, List<String> lines) {
        Truth truth = scope.test(condition);
        String start = "%-9s%s".formatted(truth, indent);
        if (isConnective(condition)) {
            lines.add(start + (condition instanceof Expr.And ? "AND" : condition instanceof Expr.Or ? "OR" : "NOT"));
            condition.children().forEach(child -> describe(child, scope, indent + "  ", lines));
            return;
        }
        lines.add(start + Texts.abbreviate(Printer.print(condition), MAX_CONDITION_LENGTH));
        String detail = NO_RESULT + indent + "  ";
        for (Expr operand : variableOperands(condition)) {
            Value value = scope.value(operand);
            boolean unknown = value.equals(Value.MISSING) && !(operand instanceof FieldPath);
            lines.add(detail + Texts.abbreviate(Printer.print(operand), MAX_CONDITION_LENGTH) + " is "
                    + (unknown ? "UNKNOWN" : show(value)));
        }
        if (truth != Truth.TRUE) {
            new Hints(event, scope).on(condition).forEach(hint -> lines.add(detail + "hint: " + hint));
        }
        if (condition instanceof Expr.Any any) {
            describeElements(any, scope, indent + "  ", lines);
        }
    }

    private void describeElements(Expr.Any any, Evaluator scope, String indent, List<String> lines) {
        Value source = scope.value(any.array());
        List<Value> elements = source instanceof Value.Array array
                ? array.elements()
                : source instanceof Value.Nothing ? List.of() : List.of(source);
        int met = IntStream.range(0, elements.size())
                .filter(i -> scope.at(elements.get(i)).matches(any.condition()))
                .findFirst()
                .orElse(-1);
        for (int i = Math.max(0, met); i < (met >= 0 ? met + 1 : Math.min(elements.size(), MAX_ELEMENTS_SHOWN)); i++) {
            lines.add(NO_RESULT + indent + "element " + (i + 1) + " of " + elements.size() + ":");
            describe(any.condition(), scope.at(elements.get(i)), indent + "  ", lines);
        }
    }

    private static boolean isConnective(Expr condition) {
        return (condition instanceof Expr.And && !condition.children().isEmpty())
                || condition instanceof Expr.Or
                || condition instanceof Expr.Not;
    }

    private static List<Expr> variableOperands(Expr condition) {
        return condition instanceof Expr.Any
                ? List.of()
                : condition.children().stream()
                        .flatMap(Explanation::withItsFields)
                        .distinct()
                        .toList();
    }

    private static Stream<Expr> withItsFields(Expr operand) {
        if (operand instanceof Expr.Literal || operand instanceof Expr.Logical) {
            return operand instanceof Expr.Literal ? Stream.empty() : Stream.of(operand);
        }
        return Stream.concat(
                operand.children().stream().flatMap(Explanation::withItsFields).filter(FieldPath.class::isInstance),
                Stream.of(operand));
    }

    private static String show(Value value) {
        return value instanceof Value.Nothing
                ? value.toString().toLowerCase(Locale.ROOT)
                : Texts.abbreviate(Printer.print(value), MAX_VALUE_LENGTH);
    }
}
