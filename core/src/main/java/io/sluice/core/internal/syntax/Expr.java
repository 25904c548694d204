package io.sluice.core.internal.syntax;

import io.sluice.core.internal.value.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** A node of a parsed filter. Nodes are values, so equal subtrees can share an index entry. */
public sealed interface Expr permits FieldPath, Expr.Literal, Expr.Call, Expr.InCidr, Expr.Arithmetic, Expr.Logical {

    /** The direct subexpressions. */
    List<Expr> children();

    /** Visits the paths that are looked up in the event. Those relative to an element of ANY are not among them. */
    default void forEachPath(Consumer<FieldPath> action) {
        if (this instanceof FieldPath path && path.root() != FieldPath.Root.ELEMENT) {
            action.accept(path);
        }
        for (Expr child : children()) {
            child.forEachPath(action);
        }
    }

    record Literal(Value value) implements Expr {
        @Override
        public List<Expr> children() {
            return List.of();
        }
    }

    record Call(Builtin function, List<Expr> children) implements Expr {}

    record InCidr(Expr address, String network, String networkBits) implements Expr {
        @Override
        public List<Expr> children() {
            return List.of(address);
        }
    }

    /** A chain worked from the left, with one operator between each two operands. It is flat so that length is not depth. */
    record Arithmetic(List<Expr> children, List<Operator> operators) implements Expr {}

    /** A node that is TRUE, FALSE or UNKNOWN. */
    sealed interface Logical extends Expr {}

    record And(List<Expr> children) implements Logical {}

    record Or(List<Expr> children) implements Logical {}

    /** A condition about one subject. */
    sealed interface Unary extends Logical {
        Expr subject();

        @Override
        default List<Expr> children() {
            return List.of(subject());
        }
    }

    record Not(Expr subject) implements Unary {}

    /** A value that stands alone as a condition. */
    record Holds(Expr subject) implements Unary {}

    record IsNull(Expr subject, boolean negated) implements Unary {}

    record Matches(Expr subject, TextPattern pattern, boolean negated) implements Unary {}

    /** A subscription's topic pattern. It has no syntax of its own. */
    record OnTopic(TopicPattern pattern) implements Unary {
        @Override
        public Expr subject() {
            return FieldPath.TOPIC;
        }
    }

    record Compare(Expr left, Relation relation, Expr right) implements Logical {
        @Override
        public List<Expr> children() {
            return List.of(left, right);
        }
    }

    record Between(Expr subject, Expr low, Expr high, boolean negated) implements Logical {
        @Override
        public List<Expr> children() {
            return List.of(subject, low, high);
        }
    }

    record In(Expr subject, List<Expr> items, boolean negated) implements Logical {
        @Override
        public List<Expr> children() {
            List<Expr> children = new ArrayList<>(items.size() + 1);
            children.add(subject);
            children.addAll(items);
            return children;
        }
    }

    record Any(FieldPath array, Expr condition) implements Logical {
        @Override
        public List<Expr> children() {
            return List.of(array, condition);
        }
    }
}
