package io.sluice.core.internal.syntax;

import static java.util.stream.Collectors.joining;

import io.sluice.core.internal.value.Kinds;
import io.sluice.core.internal.value.Value;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.stream.Stream;

/** Writes expressions and values as filter text, for explanations. */
public final class Printer {
    private Printer() {}

    public static String print(Expr expr) {
        if (expr instanceof Expr.Literal literal) {
            return print(literal.value());
        } else if (expr instanceof FieldPath path) {
            return path(path);
        } else if (expr instanceof Expr.Call call) {
            return call(call);
        } else if (expr instanceof Expr.Json json) {
            return appendSteps(new StringBuilder("JSON(" + operand(json.text()) + ")"), json.steps());
        } else if (expr instanceof Expr.Case cases) {
            return cases(cases);
        } else if (expr instanceof Expr.FieldOrClock either) {
            return ((FieldPath.Name) either.field().steps().get(0)).name();
        } else if (expr instanceof Expr.InCidr test) {
            return "IN_CIDR(" + operand(test.address()) + ", " + quoteAll(test.networks().stream()) + ")";
        } else if (expr instanceof Expr.ContainsWord test) {
            return "CONTAINS_WORD(" + operand(test.text()) + ", " + quote(test.phrase()) + ")";
        } else if (expr instanceof Expr.InPolygon test) {
            return "IN_POLYGON(" + join(test.children(), ", ") + ", "
                    + quote(test.area().source()) + ")";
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
            String instant = time.toInstant().toString();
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

    private static String call(Expr.Call call) {
        Builtin function = call.function();
        List<Expr> arguments = call.children();
        if (function == Builtin.AT_TIME_ZONE) {
            Expr instant = arguments.get(0);
            boolean needsParentheses = instant instanceof Expr.Arithmetic
                    || (instant instanceof Expr.Literal literal && literal.value() instanceof Value.Num);
            return (needsParentheses ? "(" + print(instant) + ")" : operand(instant)) + " AT TIME ZONE "
                    + print(arguments.get(1));
        }
        return switch (function.syntax) {
            case CALL -> function + "(" + join(arguments, ", ") + ")";
            case EXTRACT -> "EXTRACT(" + function + " FROM " + operand(arguments.get(0)) + ")";
            case CAST -> "CAST(" + operand(arguments.get(0)) + " AS " + function.typeName() + ")";
            case OWN -> function == Builtin.NOW ? "NOW()" : "$topic[" + print(arguments.get(1)) + "]";
        };
    }

    private static String cases(Expr.Case cases) {
        StringBuilder text =
                new StringBuilder(cases.subject() == null ? "CASE" : "CASE (" + print(cases.subject()) + ")");
        for (int i = 0; i < cases.whens().size(); i++) {
            text.append(" WHEN ")
                    .append(print(cases.whens().get(i)))
                    .append(" THEN ")
                    .append(operand(cases.results().get(i)));
        }
        boolean hasElse = !cases.otherwise().equals(new Expr.Literal(Value.NULL));
        return text + (hasElse ? " ELSE " + operand(cases.otherwise()) : "") + " END";
    }

    private static String patterns(List<TextPattern> patterns, String before, String after) {
        boolean escapes = patterns.stream().anyMatch(TextPattern::needsEscape);
        return patterns.get(0).operator()
                + before
                + quoteAll(patterns.stream().map(pattern -> pattern.source(escapes)))
                + after
                + (escapes ? " ESCAPE '!'" : "");
    }

    private static String quoteAll(Stream<String> texts) {
        return texts.map(Printer::quote).collect(joining(", "));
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
            return subject(matches.subject(), matches.negated()) + patterns(List.of(matches.pattern()), " ", "");
        } else if (expr instanceof Expr.MatchesList list) {
            return subject(list.subject(), list.negated())
                    + patterns(list.patterns(), list.needsAll() ? " ALL (" : " ANY (", ")");
        } else if (expr instanceof Expr.IsTruth test) {
            return operand(test.subject())
                    + (test.negated() ? " IS NOT " : " IS ")
                    + (test.expected() ? "TRUE" : "FALSE");
        } else if (expr instanceof Expr.IsDistinct test) {
            return operand(test.left()) + (test.negated() ? " IS NOT" : " IS") + " DISTINCT FROM "
                    + operand(test.right());
        } else if (expr instanceof Expr.IsNull isNull) {
            return operand(isNull.subject()) + (isNull.negated() ? " IS NOT NULL" : " IS NULL");
        } else if (expr instanceof Expr.Any any) {
            return "ANY(" + print(any.array()) + " WHERE " + print(any.condition()) + ")";
        } else if (expr instanceof Expr.OnTopic onTopic) {
            return "topic " + quote(onTopic.pattern().toString());
        }
        return print(((Expr.Holds) expr).subject());
    }

    private static String path(FieldPath path) {
        if (path.root() == FieldPath.Root.VARIABLE) {
            return appendSteps(
                    new StringBuilder(((FieldPath.Name) path.steps().get(0)).name()),
                    path.steps().subList(1, path.steps().size()));
        }
        boolean startsWithName = !path.steps().isEmpty() && path.steps().get(0) instanceof FieldPath.Name;
        StringBuilder text = new StringBuilder(
                switch (path.root()) {
                    case BODY_THEN_HEADERS, VARIABLE -> "";
                    case BODY -> "$body";
                    case WHOLE_BODY -> startsWithName ? "$body[*]" : "$body";
                    case STRINGS -> "$body";
                    case CLOCK -> "EPOCH_MILLIS(NOW())";
                    case HEADERS -> "$header";
                    case PROPERTIES -> "$property";
                    case TOPIC -> "$topic";
                    case ELEMENT -> startsWithName ? "" : "$it";
                });
        return appendSteps(text, path.steps());
    }

    private static String appendSteps(StringBuilder text, List<FieldPath.Step> steps) {
        for (FieldPath.Step step : steps) {
            if (step instanceof FieldPath.Name member) {
                String name = member.name();
                boolean plain = Lexer.isWord(name)
                        && !Token.isReserved(name)
                        && !name.startsWith("$")
                        && !(text.isEmpty()
                                && steps.size() == 1
                                && OperandParser.mayBeNoField(new Token(Token.Kind.WORD, name, 0)));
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
