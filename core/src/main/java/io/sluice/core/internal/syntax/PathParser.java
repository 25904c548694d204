package io.sluice.core.internal.syntax;

import static java.util.Objects.requireNonNull;

import io.sluice.core.internal.syntax.FieldPath.Root;
import io.sluice.core.internal.syntax.FieldPath.Step;
import io.sluice.core.internal.syntax.Token.Kind;
import io.sluice.core.internal.value.Kinds;
import io.sluice.core.internal.value.Value.Num;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.agrona.collections.Hashing;
import org.jspecify.annotations.Nullable;

/** Parses the paths that name a part of an event. */
final class PathParser {
    private static final int MAX_SHARED_NAME_LENGTH = 64;
    private static final int MAX_SHARED_STEPS = 8;

    /** Recent paths, by their hash. Threads may race for a slot, which is safe since paths are immutable. */
    private static final @Nullable FieldPath[] RECENT = new FieldPath[1024];

    private final Lexer lexer;
    private final @Nullable Extension extension;
    private int openAnys;

    PathParser(Lexer lexer, @Nullable Extension extension) {
        this.extension = extension;
        this.lexer = lexer;
    }

    /** Parses the condition of an ANY, in which names start from the element. */
    Expr inElement(Supplier<Expr> condition) {
        openAnys++;
        Expr parsed = condition.get();
        openAnys--;
        return parsed;
    }

    /** A {@link FieldPath}, or for a level of the topic, a call. */
    Expr path(Token first) {
        Expr path = plainPath(first);
        if (extension == null) {
            return path;
        }
        Expr meant = extension.path(path instanceof FieldPath field ? field : FieldPath.TOPIC, first);
        return path instanceof FieldPath ? meant : path;
    }

    private Expr plainPath(Token first) {
        if (first.kind() == Kind.WORD && Token.isReserved(first.text())) {
            throw lexer.error(
                    first,
                    "expected a name or a value, but found the keyword " + first.describe()
                            + "; a field of that name goes in double quotes");
        }
        List<Step> steps = new ArrayList<>(2);
        if (first.kind() != Kind.WORD || !first.text().startsWith("$")) {
            steps.add(new FieldPath.Name(first.text()));
            return shared(new FieldPath(openAnys > 0 ? Root.ELEMENT : Root.BODY_THEN_HEADERS, steps(steps, false)));
        }
        Root root = explicitRoot(first);
        if (root == Root.VARIABLE) {
            steps.add(new FieldPath.Name(first.text()));
        }
        FieldPath path = new FieldPath(root, steps(steps, root == Root.TOPIC));
        if (root == Root.TOPIC && path.steps().size() == 1 && path.steps().get(0) instanceof FieldPath.Index level) {
            return Expr.Call.of(Builtin.TOPIC_LEVEL, FieldPath.TOPIC, new Expr.Literal(Num.of(level.index())));
        }
        if (path.steps().stream().anyMatch(step -> step instanceof FieldPath.Index level && level.index() < 0)) {
            throw lexer.error(first, "a level of the topic has no parts");
        }
        return path;
    }

    /** The steps that follow a value, if any. */
    List<Step> steps() {
        return steps(new ArrayList<>(), false);
    }

    /** A million filters name the same few fields. One object for each stays in the cache of every thread that loads them. */
    private static FieldPath shared(FieldPath path) {
        int slot = Hashing.hash(path.hashCode(), RECENT.length - 1);
        FieldPath recent = RECENT[slot];
        if (path.equals(recent)) {
            return requireNonNull(recent);
        }
        if (path.steps().size() <= MAX_SHARED_STEPS
                && path.steps().stream()
                        .noneMatch(step -> step instanceof FieldPath.Name name
                                && name.name().length() > MAX_SHARED_NAME_LENGTH)) {
            RECENT[slot] = path;
        }
        return path;
    }

    private List<Step> steps(List<Step> steps, boolean countsFromEnd) {
        boolean each = false;
        while (lexer.peek().is(".") || lexer.peek().is("[")) {
            Token opening = lexer.take();
            Step step = opening.is(".") ? name() : subscript(countsFromEnd);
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
        return List.copyOf(steps);
    }

    private Root explicitRoot(Token name) {
        Root root = switch (name.text()) {
            case "$body" -> lexer.peek().is(".") ? Root.BODY : Root.WHOLE_BODY;
            case "$header" -> Root.HEADERS;
            case "$property" -> Root.PROPERTIES;
            case "$topic" -> Root.TOPIC;
            case "$it" -> Root.ELEMENT;
            default -> Root.VARIABLE;
        };
        if (root == Root.VARIABLE && extension == null) {
            throw lexer.error(
                    name,
                    "unknown name " + name.describe()
                            + "; there are $body, $header, $property, $topic and $it, and a field that starts with $ goes in double quotes");
        }
        if (root == Root.ELEMENT && openAnys == 0) {
            throw lexer.error(name, "$it has a meaning only inside ANY(array WHERE ...)");
        }
        if ((root == Root.HEADERS || root == Root.PROPERTIES) && !lexer.peek().is(".")) {
            throw lexer.expected("'.' and a name after " + name.text());
        }
        return root;
    }

    private Step name() {
        Token name =
                lexer.peek().kind() == Kind.QUOTED_NAME ? lexer.take() : lexer.expect(Kind.WORD, "a name after '.'");
        return new FieldPath.Name(name.text());
    }

    private Step subscript(boolean countsFromEnd) {
        Step step = new FieldPath.Each();
        if (!lexer.accept("*")) {
            int sign = countsFromEnd && lexer.accept("-") ? -1 : 1;
            Token index = lexer.expect(Kind.NUMBER, "an index from 0, or *, after '['");
            Num number = Kinds.decimal(index.text());
            if (!number.isLong()) {
                throw lexer.error(index, "an index is a whole number from 0");
            }
            step = new FieldPath.Index(sign * (int) Math.min(number.toLong(), Integer.MAX_VALUE));
        }
        lexer.expect("]", "after the index");
        return step;
    }
}
