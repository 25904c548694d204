package io.sluice.core.internal.syntax;

import static java.util.stream.Collectors.joining;

import io.sluice.core.internal.value.Kinds;
import io.sluice.core.internal.value.Value;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;

/** Writes expressions and values as filter text, for explanations. */
public final class Printer {
    private Printer() {}

    public static String print(Expr expr) {
        if (expr instanceof Expr.Literal literal) {
            return print(literal.value());
        } else if (expr instanceof FieldPath path) {
            return path(path);
        } else if (expr instanceof Expr.Call call) {
            return (call.function().isExtractPart() ? "EXTRACT(" + call.function() + " FROM " : call.function() + "(")
                    + join(call.children(), ", ") + ")";
        } else if (expr instanceof Expr.InCidr test) {
            return "IN_CIDR(" + operand(test.address()) + ", " + quote(test.network()) + ")";
        } else if (expr instanceof Expr.Arithmetic chain) {
            StringBuilder text = new StringBuilder();
            for (int i = 0; i < chain.children().size(); i++) {
                Expr operand = chain.children().get(i);
                text.append(i == 0 ? "" : " " + chain.operators().get(i - 1).symbol() + " ");
                text.append(operand instanceof Expr.Arithmetic ? "(" + print(operand) + ")" : operand(operand));
            }
            return text.toString();
        }
        return condition((Expr.Logical) expr);
    }

    public static String print(Value value) {
        if (value instanceof Value.Num number) {
            return number.isLong() ? Long.toString(number.toLong()) : Double.toString(number.nearest());
        } else if (value instanceof Value.Bool bool) {
            return bool.value() ? "TRUE" : "FALSE";
        } else if (value instanceof Value.Time time) {
            String instant =
                    Instant.EPOCH.plus(time.micros(), ChronoUnit.MICROS).toString();
            return instant.endsWith("T00:00:00Z")
                    ? "DATE " + quote(instant.replace("T00:00:00Z", ""))
                    : "TIMESTAMP " + quote(instant);
        } else if (value instanceof Value.Interval interval) {
            ChronoUnit unit = Literals.INTERVAL_UNITS.stream()
                    .filter(whole -> interval.micros() % Literals.microsOf(whole) == 0)
                    .findFirst()
                    .orElse(ChronoUnit.SECONDS);
            return "INTERVAL '" + print(Value.Num.of((double) interval.micros() / Literals.microsOf(unit))) + "' "
                    + Literals.nameOf(unit);
        } else if (value instanceof Value.Array array) {
            return array.items().stream().map(Printer::print).collect(joining(", ", "[", "]"));
        } else if (value instanceof Value.Obj) {
            return "{...}";
        }
        String text = Kinds.text(value);
        return text != null ? quote(text) : value.toString();
    }

    public static String quote(String text) {
        return "'" + text.replace("'", "''") + "'";
    }

    private static String condition(Expr.Logical expr) {
        if (expr instanceof Expr.And || expr instanceof Expr.Or) {
            return expr.children().isEmpty()
                    ? "TRUE"
                    : expr.children().stream()
                            .map(Printer::grouped)
                            .collect(joining(expr instanceof Expr.And ? " AND " : " OR "));
        } else if (expr instanceof Expr.Not not) {
            return "NOT " + (not.subject() instanceof Expr.Holds ? print(not.subject()) : operand(not.subject()));
        } else if (expr instanceof Expr.Compare compare) {
            return operand(compare.left()) + " " + compare.relation().symbol() + " " + operand(compare.right());
        } else if (expr instanceof Expr.Between between) {
            return subject(between.subject(), between.negated()) + "BETWEEN " + operand(between.low()) + " AND "
                    + operand(between.high());
        } else if (expr instanceof Expr.In in) {
            return subject(in.subject(), in.negated()) + "IN (" + join(in.items(), ", ") + ")";
        } else if (expr instanceof Expr.Matches matches) {
            return subject(matches.subject(), matches.negated())
                    + matches.pattern().toSql();
        } else if (expr instanceof Expr.IsNull isNull) {
            return operand(isNull.subject()) + (isNull.negated() ? " IS NOT NULL" : " IS NULL");
        } else if (expr instanceof Expr.Any any) {
            return "ANY(" + path(any.array()) + " WHERE " + print(any.condition()) + ")";
        } else if (expr instanceof Expr.OnTopic onTopic) {
            return "topic " + quote(onTopic.pattern().toString());
        }
        return print(((Expr.Holds) expr).subject());
    }

    private static String path(FieldPath path) {
        boolean startsWithName = !path.steps().isEmpty() && path.steps().get(0) instanceof FieldPath.Name;
        StringBuilder text = new StringBuilder(
                switch (path.root()) {
                    case BODY_THEN_HEADERS -> "";
                    case BODY -> "$body";
                    case HEADERS -> "$header";
                    case TOPIC -> "$topic";
                    case ELEMENT -> startsWithName ? "" : "$it";
                });
        for (FieldPath.Step step : path.steps()) {
            if (step instanceof FieldPath.Name member) {
                String name = member.name();
                boolean plain = Lexer.isWord(name) && !Token.isReserved(name) && !name.startsWith("$");
                text.append(text.isEmpty() ? "" : ".").append(plain ? name : '"' + name.replace("\"", "\"\"") + '"');
            } else {
                text.append(step instanceof FieldPath.Index index ? "[" + index.index() + "]" : "[*]");
            }
        }
        return text.toString();
    }

    private static String subject(Expr subject, boolean negated) {
        return operand(subject) + (negated ? " NOT " : " ");
    }

    private static String grouped(Expr expr) {
        return expr instanceof Expr.And || expr instanceof Expr.Or ? "(" + print(expr) + ")" : print(expr);
    }

    private static String operand(Expr expr) {
        return expr instanceof Expr.Logical ? "(" + print(expr) + ")" : print(expr);
    }

    private static String join(List<Expr> operands, String separator) {
        return operands.stream().map(Printer::operand).collect(joining(separator));
    }
}
