package io.sluice.core.internal.explain;

import io.sluice.core.internal.syntax.Expr;
import io.sluice.core.internal.syntax.FieldPath;
import io.sluice.core.internal.syntax.TextPattern;
import io.sluice.core.internal.value.Kinds;
import io.sluice.core.internal.value.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Walks a filter for the fields that it names, and what it asks each of them to be. */
final class FieldUses {
    /** How much a filter depends on a field, the least first. */
    enum Need {
        /** The filter provides for its absence, as with COALESCE, CASE or IS NOT TRUE. */
        OPTIONAL,
        /** The filter asks only whether it is there. */
        PRESENCE,
        VALUE
    }

    private final Function<FieldPath, FieldTally> tallies;

    /** What the innermost ANY is looking at. Null outside one, and for an array that no path leads to. */
    private final @Nullable FieldPath array;

    private final Need need;

    private FieldUses(Function<FieldPath, FieldTally> tallies, @Nullable FieldPath array, Need need) {
        this.tallies = tallies;
        this.array = array;
        this.need = need;
    }

    static void note(Expr filter, Function<FieldPath, FieldTally> tallies) {
        new FieldUses(tallies, null, Need.VALUE).visit(filter, null);
    }

    private void visit(Expr expr, @Nullable Kind wanted) {
        if (expr instanceof FieldPath path) {
            FieldTally tally = tallyOf(path);
            if (tally != null) {
                tally.want(wanted == null || path.root() == FieldPath.Root.STRINGS ? 0 : wanted.bit, need);
            }
        } else if (expr instanceof Expr.Compare compare) {
            compare(compare.left(), compare.right());
        } else if (expr instanceof Expr.Between || expr instanceof Expr.In) {
            List<Expr> operands = expr.children();
            for (int i = 1; i < operands.size(); i++) {
                compare(operands.get(0), operands.get(i));
            }
        } else if (expr instanceof Expr.Any any) {
            visit(any.array(), null);
            new FieldUses(tallies, any.array() instanceof FieldPath path ? absolute(path) : null, need)
                    .visit(any.condition(), null);
        } else if (expr instanceof Expr.Call call) {
            visitCall(call, wanted);
        } else if (expr instanceof Expr.Case cases) {
            atMost(Need.OPTIONAL).visitCase(cases, wanted);
        } else if (expr instanceof Expr.IsTruth test) {
            (test.negated() ? atMost(Need.OPTIONAL) : this).visit(test.subject(), Kind.BOOLEAN);
        } else if (expr instanceof Expr.IsDistinct test) {
            atMost(Need.OPTIONAL).compare(test.left(), test.right());
        } else if (expr instanceof Expr.IsNull test) {
            atMost(Need.PRESENCE).visit(test.subject(), null);
        } else if (!(expr instanceof Expr.FieldOrClock)) {
            Kind ofOperands = wantedOfOperands(expr);
            List<Expr> operands = expr.children();
            for (int i = 0; i < operands.size(); i++) {
                visit(operands.get(i), ofOperands);
            }
            noteAccents(expr);
        }
    }

    private void visitCall(Expr.Call call, @Nullable Kind wanted) {
        FieldUses arguments = switch (call.function()) {
            case EXISTS -> atMost(Need.PRESENCE);
            case COALESCE, CONCAT, LEAST, GREATEST -> atMost(Need.OPTIONAL);
            default -> this;
        };
        boolean givesAnArgument = Kind.of(call) == null && !call.function().isElementwise();
        for (int i = 0; i < call.children().size(); i++) {
            arguments.visit(
                    call.children().get(i),
                    givesAnArgument ? wanted : Kind.ofType(call.function().takes(i)));
        }
    }

    private void visitCase(Expr.Case cases, @Nullable Kind wanted) {
        Expr subject = cases.subject();
        for (Expr when : cases.whens()) {
            if (subject instanceof FieldPath) {
                compare(subject, when);
            } else {
                visit(when, null);
            }
        }
        if (subject != null) {
            visit(subject, null);
        }
        cases.results().forEach(result -> visit(result, wanted));
        visit(cases.otherwise(), wanted);
    }

    private void noteAccents(Expr test) {
        List<TextPattern> patterns = test.patterns();
        if (!patterns.isEmpty() && !patterns.stream().allMatch(pattern -> isAscii(pattern.source(false)))) {
            test.forEachPath(
                    path -> Optional.ofNullable(tallyOf(path)).ifPresent(tally -> tally.nearMisses.expectAccents()));
        }
    }

    private void compare(Expr left, Expr right) {
        compareOneWay(left, right);
        compareOneWay(right, left);
    }

    private void compareOneWay(Expr subject, Expr other) {
        if (subject instanceof Expr.Literal) {
            return;
        }
        Kind wanted = other instanceof Expr.FieldOrClock ? Kind.INSTANT : Kind.of(other);
        if (other instanceof Expr.Literal literal && literal.value() instanceof Value.Text text) {
            // Text that is a date is only worth comparing with others that are written year first.
            // Digits alone are more often an id, though some spell a date.
            wanted = !isDigits(text.value()) && Kinds.time(text) != null ? Kind.INSTANT : wanted;
            FieldTally tally = subject instanceof FieldPath path ? tallyOf(path) : null;
            if (tally != null) {
                tally.nearMisses.expect(text.value());
            }
        }
        visit(subject, wanted);
    }

    private FieldUses atMost(Need most) {
        return need.compareTo(most) <= 0 ? this : new FieldUses(tallies, array, most);
    }

    private @Nullable FieldTally tallyOf(FieldPath path) {
        FieldPath absolute = absolute(path);
        return absolute == null ? null : tallies.apply(absolute);
    }

    /** Null for what is not looked up in the body or the headers. */
    private @Nullable FieldPath absolute(FieldPath path) {
        return switch (path.root()) {
            case TOPIC, CLOCK -> null;
            case STRINGS -> FieldPath.WHOLE_BODY;
            // A header has no parts, so the two roots read the same, and share a column.
            case BODY -> path.steps().size() > 1 ? new FieldPath(FieldPath.Root.BODY_THEN_HEADERS, path.steps()) : path;
            case ELEMENT -> array == null ? null : absolute(below(array, path.steps()));
            default -> path;
        };
    }

    private static FieldPath below(FieldPath array, List<FieldPath.Step> steps) {
        List<FieldPath.Step> all = new ArrayList<>(array.steps());
        if (!steps.isEmpty() && steps.get(0) instanceof FieldPath.Index) {
            all.add(new FieldPath.Each());
        }
        all.addAll(steps);
        return new FieldPath(array.root(), List.copyOf(all));
    }

    private static @Nullable Kind wantedOfOperands(Expr expr) {
        if (expr instanceof Expr.InPolygon) {
            return Kind.NUMBER;
        } else if (expr instanceof Expr.Matches
                || expr instanceof Expr.MatchesList
                || expr instanceof Expr.Membership) {
            return Kind.TEXT;
        }
        return expr instanceof Expr.Holds ? Kind.BOOLEAN : expr instanceof Expr.Arithmetic ? Kind.of(expr) : null;
    }

    private static boolean isDigits(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (!Character.isDigit(text.charAt(i))) {
                return false;
            }
        }
        return true;
    }

    private static boolean isAscii(String text) {
        return text.chars().allMatch(c -> c < 0x80);
    }
}
