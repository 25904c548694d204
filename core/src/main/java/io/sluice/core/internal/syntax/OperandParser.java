package io.sluice.core.internal.syntax;

import io.sluice.core.internal.syntax.Expr.Literal;
import io.sluice.core.internal.syntax.FieldPath.Root;
import io.sluice.core.internal.syntax.FieldPath.Step;
import io.sluice.core.internal.syntax.Token.Kind;
import io.sluice.core.internal.value.Addresses;
import io.sluice.core.internal.value.Kinds;
import io.sluice.core.internal.value.Texts;
import io.sluice.core.internal.value.Value;
import io.sluice.core.internal.value.Value.Num;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Parses what stands on either side of a comparison: literals, paths, calls and arithmetic. */
final class OperandParser {
    /** From the loosest binding to the tightest. */
    private static final List<List<Operator>> PRECEDENCE = List.of(
            List.of(Operator.CONCAT),
            List.of(Operator.ADD, Operator.SUBTRACT),
            List.of(Operator.MULTIPLY, Operator.DIVIDE, Operator.REMAINDER));

    private static final Map<String, Operator> OPERATORS =
            Stream.of(Operator.values()).collect(Collectors.toMap(Operator::symbol, operator -> operator));
    private static final Literal ZERO = new Literal(Num.of(0));

    private final Lexer lexer;
    private final Parser conditions;
    private int openAnys;

    OperandParser(Lexer lexer, Parser conditions) {
        this.lexer = lexer;
        this.conditions = conditions;
    }

    Expr value() {
        Token start = lexer.peek();
        Expr value = chain(0);
        if (Literals.isInterval(value)) {
            throw lexer.error(start, "an INTERVAL is only added to an instant or taken from one");
        }
        return value;
    }

    private Expr chain(int level) {
        if (level == PRECEDENCE.size()) {
            return signed();
        }
        Expr first = chain(level + 1);
        Operator operator = operatorAt(level);
        if (operator == null) {
            return first;
        }
        List<Expr> operands = new ArrayList<>(List.of(first));
        List<Operator> operators = new ArrayList<>();
        for (; operator != null; operator = operatorAt(level)) {
            lexer.take();
            operators.add(operator);
            operands.add(chain(level + 1));
        }
        return new Expr.Arithmetic(List.copyOf(operands), List.copyOf(operators));
    }

    private @Nullable Operator operatorAt(int level) {
        Operator operator =
                lexer.peek().kind() == Kind.SYMBOL ? OPERATORS.get(lexer.peek().text()) : null;
        return operator != null && PRECEDENCE.get(level).contains(operator) ? operator : null;
    }

    private Expr signed() {
        if (!lexer.peek().is("-") && !lexer.peek().is("+")) {
            return primary();
        }
        Token sign = lexer.take();
        // The sign belongs to the literal, or the smallest long could not be written.
        if (lexer.peek().kind() == Kind.NUMBER) {
            return Literals.number(lexer, lexer.take(), sign.text());
        }
        return new Expr.Arithmetic(
                List.of(ZERO, conditions.nested(sign, this::signed)),
                List.of(sign.is("-") ? Operator.SUBTRACT : Operator.ADD));
    }

    private Expr primary() {
        Token token = lexer.peek();
        if (token.kind() == Kind.END || (token.kind() == Kind.SYMBOL && !token.is("("))) {
            throw lexer.expected("a name or a value");
        }
        lexer.take();
        return switch (token.kind()) {
            case NUMBER -> Literals.number(lexer, token, "");
            case TEXT -> new Literal(new Value.Text(token.text()));
            case WORD -> word(token);
            case QUOTED_NAME -> path(token);
            default -> {
                Expr inner = conditions.nested(token, conditions::expression);
                lexer.expect(")", "to close the '('");
                yield inner;
            }
        };
    }

    private Expr word(Token word) {
        if (word.is("TRUE") || word.is("FALSE") || word.is("NULL")) {
            return new Literal(word.is("NULL") ? Value.NULL : new Value.Bool(word.is("TRUE")));
        }
        if (lexer.peek().kind() == Kind.TEXT) {
            if (word.is("DATE") || word.is("TIMESTAMP")) {
                return Literals.instant(lexer, lexer.take());
            }
            if (word.is("INTERVAL")) {
                return Literals.interval(lexer, lexer.take());
            }
        }
        if (lexer.peek().is("(") && !Token.isReserved(word.text())) {
            Expr call = conditions.nested(lexer.take(), () -> call(word));
            lexer.expect(")", "to close " + word.text().toUpperCase(Locale.ROOT) + "(");
            return call;
        }
        return path(word);
    }

    private Expr call(Token name) {
        if (name.is("ANY")) {
            FieldPath array = pathArgument("ANY");
            lexer.expect("WHERE", "after the array's name");
            openAnys++;
            Expr condition = conditions.condition();
            openAnys--;
            return new Expr.Any(array, condition);
        }
        if (name.is("EXISTS")) {
            return new Expr.Call(Builtin.EXISTS, List.of(pathArgument("EXISTS")));
        }
        if (name.is("EXTRACT")) {
            Builtin part = builtin(lexer.peek());
            if (part == null || !part.isExtractPart()) {
                throw lexer.expected("YEAR, MONTH, DAY, HOUR or MINUTE");
            }
            lexer.take();
            lexer.expect("FROM", "after " + part);
            return new Expr.Call(part, List.of(value()));
        }
        if (name.is("IN_CIDR")) {
            Expr address = value();
            lexer.expect(",", "and a network after the address");
            Token network = lexer.expect(Kind.TEXT, "a network in single quotes");
            String bits = Addresses.networkBits(network.text());
            if (bits == null) {
                throw lexer.error(network, "not a network; write one like '10.0.0.0/8' or '2001:db8::/32'");
            }
            return new Expr.InCidr(address, network.text(), bits);
        }
        return plainCall(name);
    }

    private Expr plainCall(Token name) {
        Builtin function = builtin(name);
        if (function == null || function.isExtractPart()) {
            throw lexer.error(
                    name,
                    "unknown function " + name.describe() + "; "
                            + (function != null ? "write EXTRACT(" + function + " FROM ...)" : suggestFunction(name)));
        }
        List<Expr> arguments = new ArrayList<>();
        do {
            Token start = lexer.peek();
            arguments.add(conditions.expression());
            if (function == Builtin.TIMESTAMP && arguments.get(0) instanceof Literal && start.kind() == Kind.TEXT) {
                arguments.set(0, Literals.instant(lexer, start));
            }
        } while (lexer.accept(","));
        if (arguments.size() < function.minArguments || arguments.size() > function.maxArguments) {
            throw lexer.error(
                    name,
                    function + " takes " + function.minArguments
                            + (function.minArguments == 1 ? " argument" : " arguments") + ", not " + arguments.size());
        }
        return new Expr.Call(function, List.copyOf(arguments));
    }

    private static @Nullable Builtin builtin(Token name) {
        return Arrays.stream(Builtin.values())
                .filter(function -> name.is(function.name()))
                .findFirst()
                .orElse(null);
    }

    private static String suggestFunction(Token name) {
        List<String> names = Stream.concat(
                        Arrays.stream(Builtin.values())
                                .filter(function -> !function.isExtractPart())
                                .map(Builtin::name),
                        Stream.of("ANY", "EXTRACT", "IN_CIDR"))
                .sorted()
                .toList();
        String closest = Texts.closest(name.text(), names);
        return closest != null ? "did you mean " + closest + "?" : "there are " + String.join(", ", names);
    }

    private FieldPath pathArgument(String function) {
        if (lexer.peek().kind() != Kind.WORD && lexer.peek().kind() != Kind.QUOTED_NAME) {
            throw lexer.expected("a field's name after " + function + "(");
        }
        return path(lexer.take());
    }

    private FieldPath path(Token first) {
        if (first.kind() == Kind.WORD && Token.isReserved(first.text())) {
            throw lexer.error(
                    first,
                    "expected a name or a value, but found the keyword " + first.describe()
                            + "; a field of that name goes in double quotes");
        }
        List<Step> steps = new ArrayList<>(2);
        Root root = openAnys > 0 ? Root.ELEMENT : Root.BODY_THEN_HEADERS;
        if (first.kind() == Kind.WORD && first.text().startsWith("$")) {
            root = explicitRoot(first);
        } else {
            steps.add(new FieldPath.Name(first.text()));
        }
        boolean each = false;
        while (lexer.peek().is(".") || lexer.peek().is("[")) {
            Token opening = lexer.take();
            Step step = opening.is(".") ? name() : subscript();
            if (each && step instanceof FieldPath.Index) {
                steps.add(new FieldPath.Each());
            }
            each = step instanceof FieldPath.Each;
            if (!each) {
                steps.add(step);
            }
            if (steps.size() > Parser.MAX_DEPTH) {
                throw lexer.error(opening, "the path is longer than the limit of " + Parser.MAX_DEPTH + " steps");
            }
        }
        if (lexer.peek().kind() == Kind.NUMBER && lexer.peek().text().startsWith(".")) {
            throw lexer.error(
                    lexer.peek(), "a name cannot start with a digit; write a[0] for an element, or a.\"0\" for a name");
        }
        return new FieldPath(root, List.copyOf(steps));
    }

    private Root explicitRoot(Token name) {
        Root root = switch (name.text()) {
            case "$body" -> Root.BODY;
            case "$header" -> Root.HEADERS;
            case "$topic" -> Root.TOPIC;
            case "$it" -> Root.ELEMENT;
            default ->
                throw lexer.error(
                        name,
                        "unknown name " + name.describe()
                                + "; there are $body, $header, $topic and $it, and a field that starts with $ goes in double quotes");
        };
        if (root == Root.ELEMENT && openAnys == 0) {
            throw lexer.error(name, "$it has a meaning only inside ANY(array WHERE ...)");
        }
        if ((root == Root.BODY || root == Root.HEADERS) && !lexer.peek().is(".")) {
            throw lexer.expected("'.' and a name after " + name.text());
        }
        return root;
    }

    private Step name() {
        Token name =
                lexer.peek().kind() == Kind.QUOTED_NAME ? lexer.take() : lexer.expect(Kind.WORD, "a name after '.'");
        return new FieldPath.Name(name.text());
    }

    private Step subscript() {
        Step step = new FieldPath.Each();
        if (!lexer.accept("*")) {
            Token index = lexer.expect(Kind.NUMBER, "an index from 0, or *, after '['");
            Num number = Kinds.decimal(index.text());
            if (!number.isLong()) {
                throw lexer.error(index, "an index is a whole number from 0");
            }
            step = new FieldPath.Index((int) Math.min(number.toLong(), Integer.MAX_VALUE));
        }
        lexer.expect("]", "after the index");
        return step;
    }
}
