package io.sluice.rules.internal.syntax;

import static java.util.Objects.requireNonNullElse;

import io.sluice.core.FilterSyntaxException;
import io.sluice.core.internal.syntax.Expr;
import io.sluice.core.internal.syntax.FieldPath;
import io.sluice.core.internal.syntax.Lexer;
import io.sluice.core.internal.syntax.Parser;
import io.sluice.core.internal.syntax.Token;
import io.sluice.core.internal.syntax.TopicPattern;
import io.sluice.core.internal.value.Texts;
import io.sluice.core.internal.value.Value;
import io.sluice.rules.internal.syntax.Statement.Column;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Parses a statement's parts in their order. It leaves expressions to the filters' parser. */
public final class StatementParser {
    public static final int MAX_CHARACTERS = 64 << 10;

    private static final int MAX_COLUMNS = 256;
    private static final String ORDER =
            "the order is SELECT, FROM, USING SET, WHERE, TIME BY, GROUP BY, one clause such as WINDOW, HAVING, INTO";
    private static final List<String> KEYWORDS = List.of(
            "FROM",
            "USING",
            "WHERE",
            "TIME",
            "LATENESS",
            "GROUP",
            "WINDOW",
            "ON",
            "AT",
            "SILENT",
            "NOT",
            "FOLLOWED",
            "HAVING",
            "INTO");

    private static final Pattern SHORT_DURATION =
            Pattern.compile("(?i)[0-9]+(ms|s|sec|m|min|h|d|(second|minute|hour|day)s?)\\b");

    private final String text;
    private final Names names;
    private final Parser parser;
    private final Lexer lexer;
    private final ClauseParser clauses;

    private StatementParser(String text) {
        if (text.length() > MAX_CHARACTERS) {
            throw new FilterSyntaxException(
                    text,
                    0,
                    "the statement is longer than the limit of " + MAX_CHARACTERS
                            + " characters; put long lists into a filter set");
        }
        this.text = text;
        // People end SQL with a semicolon.
        String trimmed = text.stripTrailing();
        this.names = new Names(trimmed.endsWith(";") ? trimmed.substring(0, trimmed.length() - 1) : text);
        this.parser = names.parser;
        this.lexer = parser.lexer();
        this.clauses = new ClauseParser(names);
    }

    /** Throws {@link FilterSyntaxException}, with the place and the likely fix. */
    public static Statement parse(String statement) {
        try {
            StatementParser parser = new StatementParser(statement);
            parser.lexer.expect("SELECT", "at the start, as in SELECT * WHERE price > 5");
            return parser.afterSelect(false);
        } catch (FilterSyntaxException e) {
            throw withAdvice(statement, e);
        }
    }

    /** As {@link #parse}, for only what follows SELECT: the columns of each event. */
    public static Statement parseColumns(String columns) {
        if (columns.matches("(?is)\\s*SELECT\\s+[\\w$\"*].*")) {
            throw new FilterSyntaxException(columns, 0, "write only the columns, without SELECT");
        }
        try {
            return new StatementParser(columns).afterSelect(true);
        } catch (FilterSyntaxException e) {
            throw withAdvice(columns, e);
        }
    }

    /** For two slips that the filters' parser takes for something else. */
    private static FilterSyntaxException withAdvice(String text, FilterSyntaxException fault) {
        int at = text.offsetByCodePoints(0, fault.column() - 1);
        String rest = text.substring(at);
        if (SHORT_DURATION.matcher(rest).lookingAt()) {
            return new FilterSyntaxException(text, at, "a duration is a number and a word, like 5 MINUTES");
        }
        return (rest.startsWith("[") || rest.startsWith(".")) && fault.reason().startsWith("expected a name")
                ? new FilterSyntaxException(
                        text,
                        at,
                        fault.reason() + "; if a name with $ stood here, the shell has removed it, so write \\$")
                : fault;
    }

    private Statement afterSelect(boolean hasOnlyColumns) {
        Token firstColumn = lexer.peek();
        List<Column> columns = columns();
        if (hasOnlyColumns && names.firstAggregate != null) {
            throw lexer.error(names.firstAggregate, "a subscription sees one event at a time; aggregates take a rule");
        } else if (hasOnlyColumns && lexer.peek().kind() != Token.Kind.END) {
            throw lexer.expected("a comma, AS and a name, or the end of the columns");
        }
        Statement.Source source = source();
        Expr time = acceptPair("TIME", "BY") ? expressionOf(Names.Part.TIME_BY) : null;
        long lateness = time != null && lexer.accept("LATENESS") ? clauses.duration(true) : 0;
        List<Expr> keys = acceptPair("GROUP", "BY") ? keys(columns) : List.of();
        Token clauseStart = lexer.peek();
        Clause clause = clauses.clause();
        Token havingStart = lexer.peek();
        names.part = Names.Part.HAVING;
        Expr having = lexer.accept("HAVING") ? parser.nextCondition() : null;
        Expr into = lexer.accept("INTO") ? topic() : null;
        expectEnd(clause != null);
        if (clause == null) {
            boolean isTotal = names.firstAggregate != null || (having != null && !keys.isEmpty());
            clause = isTotal ? new Clause.Total() : new Clause.Each();
            clauseStart = requireNonNullElse(names.firstAggregate, clauseStart);
        }
        Statement statement = new Statement(
                text,
                columns,
                source,
                time,
                lateness,
                keys,
                clause,
                clauseStart.offset(),
                List.copyOf(names.aggregates),
                having,
                into);
        new StatementChecks(statement, names).run(firstColumn, havingStart);
        return statement;
    }

    private List<Column> columns() {
        if (lexer.accept("*")) {
            if (lexer.peek().is(",")) {
                throw lexer.error(
                        lexer.peek(),
                        "* passes the body on as it is, and so stands alone; write $body AS event to add to it");
            }
            return List.of();
        }
        if (lexer.peek().is("DISTINCT")
                && lexer.peekSecond().kind() == Token.Kind.WORD
                && !isKeyword(lexer.peekSecond())) {
            throw lexer.error(lexer.peek(), "there is no SELECT DISTINCT; write SELECT x, COUNT(*) GROUP BY x");
        }
        Map<String, Column> columns = new LinkedHashMap<>();
        do {
            Token start = lexer.peek();
            Column column = column();
            if (columns.put(column.name(), column) != null) {
                throw lexer.error(
                        start,
                        "two columns are named '" + Texts.abbreviate(column.name(), 40)
                                + "'; give this one another name with AS");
            } else if (columns.size() > MAX_COLUMNS) {
                throw lexer.error(start, "the statement has more than the limit of " + MAX_COLUMNS + " columns");
            }
        } while (lexer.accept(","));
        return List.copyOf(columns.values());
    }

    private Column column() {
        Token start = lexer.peek();
        Expr value = parser.nextExpression();
        if (lexer.accept("AS")) {
            Token name = lexer.peek().kind() == Token.Kind.QUOTED_NAME
                    ? lexer.take()
                    : lexer.expect(Token.Kind.WORD, "a name after AS, in double quotes if it has spaces");
            names.aliases.put(name.text(), value);
            return new Column(name.text(), value);
        }
        return new Column(
                value instanceof FieldPath path
                                && !path.steps().isEmpty()
                                && path.steps().get(path.steps().size() - 1) instanceof FieldPath.Name last
                        ? last.name()
                        : lexer.textFrom(start),
                value);
    }

    private Statement.Source source() {
        String pattern = "#";
        if (lexer.accept("FROM")) {
            Token quoted = lexer.expect(Token.Kind.TEXT, "a topic pattern in single quotes after FROM");
            try {
                pattern = TopicPattern.parse(quoted.text()).toString();
            } catch (IllegalArgumentException e) {
                throw lexer.error(quoted, String.valueOf(e.getMessage()));
            }
        }
        String set = acceptPair("USING", "SET") ? setName() : null;
        if (!lexer.accept("WHERE")) {
            return new Statement.Source(pattern, set, Statement.ALWAYS, "");
        }
        Token start = lexer.peek();
        names.part = Names.Part.WHERE;
        Expr where = parser.nextCondition();
        return new Statement.Source(pattern, set, where, lexer.textFrom(start));
    }

    private String setName() {
        Token name = lexer.peek().kind() == Token.Kind.TEXT || lexer.peek().kind() == Token.Kind.QUOTED_NAME
                ? lexer.take()
                : lexer.expect(Token.Kind.WORD, "the name of a filter set");
        if (lexer.peek().kind() == Token.Kind.SYMBOL) {
            throw lexer.error(name, "a set's name with signs in it goes in quotes");
        }
        return name.text();
    }

    private List<Expr> keys(List<Column> columns) {
        List<Expr> keys = new ArrayList<>();
        do {
            Token start = lexer.peek();
            Expr key = expressionOf(Names.Part.GROUP_BY);
            if (key instanceof Expr.Literal literal && literal.value() instanceof Value.Num place) {
                if (!place.isLong() || place.toLong() < 1 || place.toLong() > columns.size()) {
                    throw lexer.error(
                            start, "a number in GROUP BY is the place of a column, from 1 to " + columns.size());
                }
                key = columns.get((int) place.toLong() - 1).value();
            }
            boolean[] isOfEvent = {true};
            key.forEachPath(path -> isOfEvent[0] &= Variables.isOfEvent(path));
            if (!isOfEvent[0]) {
                throw lexer.error(
                        start,
                        "this column is known only once a row is made, so it cannot be a key"
                                + (Variables.hasAggregate(key) ? "" : "; a window groups by itself"));
            } else if (keys.size() == MAX_COLUMNS) {
                throw lexer.error(start, "GROUP BY has more than the limit of " + MAX_COLUMNS + " expressions");
            }
            keys.add(key);
        } while (lexer.accept(","));
        return List.copyOf(keys);
    }

    private Expr topic() {
        Token start = lexer.peek();
        Expr topic = expressionOf(Names.Part.INTO);
        if (topic instanceof Expr.Arithmetic && topic.givesNumber()) {
            throw lexer.error(start, "this reads as arithmetic; a topic goes in single quotes");
        }
        return topic;
    }

    private Expr expressionOf(Names.Part part) {
        names.part = part;
        return parser.nextExpression();
    }

    private boolean acceptPair(String first, String second) {
        boolean isThere = lexer.accept(first);
        if (isThere) {
            lexer.expect(second, "after " + first);
        }
        return isThere;
    }

    private void expectEnd(boolean hasClause) {
        Token next = lexer.peek();
        if (next.kind() == Token.Kind.END) {
            return;
        }
        String closest = next.kind() == Token.Kind.WORD ? Texts.closest(next.keyword(), KEYWORDS) : null;
        String problem;
        if (next.is("ORDER") || next.is("LIMIT") || next.is("JOIN")) {
            problem = "there is no " + next.keyword()
                    + "; rows come as their events do, and sort or head can follow a query";
        } else if (next.is("LATENESS")) {
            problem = "LATENESS comes straight after the expression of TIME BY";
        } else if (next.is("EVERY")) {
            problem = "EVERY goes with WINDOW HOPPING";
        } else if (hasClause
                && Stream.of("WINDOW", "ON", "AT", "SILENT", "NOT", "FOLLOWED").anyMatch(next::is)) {
            problem = "a statement has one such clause; let this rule feed a second one, whose FROM is this one's INTO";
        } else if (isKeyword(next)) {
            problem = next.keyword() + " cannot stand here; " + ORDER;
        } else {
            problem = "unexpected " + next.describe() + "; "
                    + (closest != null ? "did you mean " + closest + "?" : "a column's name follows AS, and " + ORDER);
        }
        throw lexer.error(next, problem);
    }

    private static boolean isKeyword(Token word) {
        return word.is("AS") || KEYWORDS.stream().anyMatch(word::is);
    }
}
