package io.sluice.core.internal.eval;

import io.sluice.core.internal.syntax.Expr;
import io.sluice.core.internal.syntax.FieldPath;
import io.sluice.core.internal.syntax.Operator;
import io.sluice.core.internal.syntax.Relation;
import io.sluice.core.internal.value.Kinds;
import io.sluice.core.internal.value.Value;
import io.sluice.core.internal.value.Value.Array;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Walks a filter's tree for one event. Every engine must give exactly these answers. */
public final class Evaluator {
    /** Twice the default size of an event. With || a filter could otherwise build gigabytes from one field. */
    private static final int MAX_TEXT_LENGTH = 16 << 20;

    private final Scope event;
    private final Value element;

    /** Inside an ANY, the results of those that do not depend on its element. Without them, nesting takes exponential time. */
    private final @Nullable IdentityHashMap<Expr.Any, Truth> settled;

    public Evaluator(Scope event) {
        this(event, Value.MISSING, null);
    }

    private Evaluator(Scope event, Value element, @Nullable IdentityHashMap<Expr.Any, Truth> settled) {
        this.settled = settled;
        this.event = event;
        this.element = element;
    }

    /** The evaluator for the condition of an ANY, looking at one element. */
    public Evaluator at(Value element) {
        return new Evaluator(event, element, settled);
    }

    public boolean matches(Expr condition) {
        return test(condition) == Truth.TRUE;
    }

    public Truth test(Expr condition) {
        if (condition instanceof Expr.Compare compare) {
            return Comparisons.compare(value(compare.left()), compare.relation(), value(compare.right()));
        } else if (condition instanceof Expr.And and) {
            Truth result = Truth.TRUE;
            for (int i = 0; i < and.children().size() && result != Truth.FALSE; i++) {
                result = result.and(test(and.children().get(i)));
            }
            return result;
        } else if (condition instanceof Expr.Or or) {
            Truth result = Truth.FALSE;
            for (int i = 0; i < or.children().size() && result != Truth.TRUE; i++) {
                result = result.or(test(or.children().get(i)));
            }
            return result;
        } else if (condition instanceof Expr.Between between) {
            return Comparisons.between(
                    value(between.subject()), value(between.low()), value(between.high()), between.negated());
        } else if (condition instanceof Expr.In in) {
            return in(in);
        } else if (condition instanceof Expr.Matches matches) {
            return Comparisons.matches(value(matches.subject()), matches.pattern(), matches.negated());
        } else if (condition instanceof Expr.Not not) {
            return test(not.subject()).not();
        } else if (condition instanceof Expr.IsNull isNull) {
            return Truth.of(Functions.isNull(value(isNull.subject())) != isNull.negated());
        } else if (condition instanceof Expr.Any any) {
            return any(any);
        } else if (condition instanceof Expr.OnTopic onTopic) {
            return Truth.of(value(FieldPath.TOPIC) instanceof Value.Text topic
                    && onTopic.pattern().matches(topic.value()));
        }
        return Comparisons.compare(value(((Expr.Holds) condition).subject()), Relation.EQUAL, Value.TRUE);
    }

    public Value value(Expr expr) {
        if (expr instanceof Expr.Literal literal) {
            return literal.value();
        } else if (expr instanceof FieldPath path) {
            return path.root() == FieldPath.Root.ELEMENT
                    ? Descent.follow(element, path.steps(), 0)
                    : event.resolve(path);
        } else if (expr instanceof Expr.Call call) {
            List<Value> arguments = new ArrayList<>(call.children().size());
            for (Expr argument : call.children()) {
                arguments.add(value(argument));
            }
            return Functions.apply(call.function(), arguments);
        } else if (expr instanceof Expr.InCidr test) {
            return Functions.inNetwork(value(test.address()), test.networkBits());
        } else if (expr instanceof Expr.Arithmetic chain) {
            if (chain.operators().get(0) == Operator.CONCAT) {
                return concatenation(chain.children());
            }
            Value result = value(chain.children().get(0));
            for (int i = 0; i < chain.operators().size(); i++) {
                result = Operations.apply(
                        result, chain.operators().get(i), value(chain.children().get(i + 1)));
            }
            return result;
        }
        Truth truth = test(expr);
        return truth == Truth.UNKNOWN ? Value.MISSING : new Value.Bool(truth == Truth.TRUE);
    }

    private Truth in(Expr.In in) {
        Value subject = value(in.subject());
        Truth decisive = Truth.of(!in.negated());
        Truth result = decisive.not();
        for (int i = 0; i < in.items().size() && result != decisive; i++) {
            Value item = value(in.items().get(i));
            result = in.negated()
                    ? result.and(Comparisons.compare(subject, Relation.UNEQUAL, item))
                    : result.or(Comparisons.compare(subject, Relation.EQUAL, item));
        }
        return result;
    }

    private Truth any(Expr.Any any) {
        if (any.array().root() == FieldPath.Root.ELEMENT) {
            return someElement(any);
        }
        if (settled == null) {
            return new Evaluator(event, element, new IdentityHashMap<>(2)).someElement(any);
        }
        Truth result = settled.get(any);
        if (result == null) {
            result = someElement(any);
            settled.put(any, result);
        }
        return result;
    }

    private Value concatenation(List<Expr> parts) {
        StringBuilder joined = new StringBuilder();
        for (Expr part : parts) {
            String text = Kinds.text(value(part));
            if (text == null || (long) joined.length() + text.length() > MAX_TEXT_LENGTH) {
                return Value.MISSING;
            }
            joined.append(text);
        }
        return new Value.Text(joined.toString());
    }

    private Truth someElement(Expr.Any any) {
        Value source = value(any.array());
        if (Functions.isNull(source)) {
            return Truth.UNKNOWN;
        }
        for (Value candidate : source instanceof Array array ? array.elements() : List.of(source)) {
            if (at(candidate).matches(any.condition())) {
                return Truth.TRUE;
            }
        }
        return Truth.FALSE;
    }
}
