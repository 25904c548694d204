package io.sluice.rules.internal.syntax;

import io.sluice.core.internal.syntax.Builtin;
import io.sluice.core.internal.syntax.Expr;
import io.sluice.core.internal.syntax.FieldPath;
import io.sluice.core.internal.syntax.Lexer;
import io.sluice.core.internal.syntax.Printer;
import io.sluice.core.internal.syntax.Token;
import io.sluice.core.internal.value.Texts;
import java.util.stream.Stream;

/** Refuses a statement whose parts do not go together. */
final class StatementChecks {
    private final Statement statement;
    private final Clause clause;
    private final Names names;
    private final Lexer lexer;

    StatementChecks(Statement statement, Names names) {
        this.statement = statement;
        this.clause = statement.clause();
        this.names = names;
        this.lexer = names.parser.lexer();
    }

    void run(Token firstColumn, Token havingStart) {
        requireFor(
                "$match",
                statement.source().set() != null,
                "the id of a filter in a set; add USING SET and the set's name");
        requireFor("$window", clause.isWindow(), "the window of a row; add one like WINDOW TUMBLING 1 MINUTE");
        requireFor(
                "$first",
                clause instanceof Clause.Sequence,
                "the earlier event of FOLLOWED BY; FIRST(x) is a window's first value");
        boolean hasGroups = clause.isWindow() || clause instanceof Clause.Total;
        if (names.firstAggregate != null && !hasGroups) {
            throw lexer.error(
                    names.firstAggregate,
                    "this clause gives single events, so there is nothing to aggregate; let a rule with a window feed this one");
        }
        if (statement.having() != null && !hasGroups) {
            throw lexer.error(
                    havingStart, "HAVING follows a window or a GROUP BY alone; test an event's fields in WHERE");
        }
        if (clause.isGrouped() && statement.columns().isEmpty()) {
            throw lexer.error(
                    firstColumn,
                    "a row stands for many events here, so * has no body to pass on; select the keys and aggregates, or LAST($body)");
        }
        if (clause.isGrouped()) {
            statement.outputs().forEach(output -> checkGrouped(output, firstColumn));
        }
    }

    private void requireFor(String variable, boolean isMet, String meaning) {
        Token use = names.variables.get(variable);
        if (use != null && !isMet) {
            throw lexer.error(use, variable + " is " + meaning);
        }
    }

    private void checkGrouped(Expr expr, Token otherwise) {
        if (statement.keys().contains(expr)) {
            return;
        }
        boolean isLevel = expr instanceof Expr.Call call && call.function() == Builtin.TOPIC_LEVEL;
        boolean isClock = expr instanceof Expr.Call call && call.function() == Builtin.NOW;
        Expr subject = isLevel || isClock ? expr.children().get(0) : expr;
        if (subject instanceof FieldPath path
                && path.root() != FieldPath.Root.ELEMENT
                && Variables.isOfEvent(path)
                && !statement.keys().contains(path)) {
            String name = Texts.abbreviate(Printer.print(expr), 60);
            Stream<String> known = Stream.concat(
                    names.aliases.keySet().stream(), statement.keys().stream().map(Printer::print));
            String similar = Texts.closest(
                    name, known.filter(other -> !other.equals(name)).toList());
            throw lexer.error(
                    names.outputPaths.getOrDefault(path, otherwise),
                    name + " can differ between the events of a row; "
                            + (similar == null
                                    ? ""
                                    : "if it and " + Texts.abbreviate(similar, 60)
                                            + " are meant to be the same, mend the spelling, or else ")
                            + "add it to GROUP BY, or write LAST(" + name + ")");
        }
        expr.children().forEach(child -> checkGrouped(child, otherwise));
    }
}
