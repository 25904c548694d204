package io.sluice.core.internal.plan;

import io.sluice.core.internal.plan.Predicate.AnyTerm;
import io.sluice.core.internal.syntax.Expr;
import io.sluice.core.internal.syntax.FieldPath;
import io.sluice.core.internal.value.Texts;
import io.sluice.core.internal.value.Value;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.Set;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Estimates the heap that the clustering engine keeps for one filter. The sizes were measured on a JVM with compressed
 * references, and a test holds them to the real heap.
 */
final class Footprint {
    private static final int ROW_BYTES = 60;
    private static final int RANGE_BYTES = 32;
    private static final int LIST_BYTES = 12;
    private static final int TERM_USE_BYTES = 6;
    private static final int FILED_TERM_USE_BYTES = 14;
    private static final int TERM_BYTES = 185;
    private static final int AXIS_BYTES = 200;
    private static final int TERM_TABLE_BYTES = 280;
    private static final int AFFIX_TABLE_BYTES = 400;
    private static final int INFIX_TABLE_BYTES = 540;
    private static final int FIELD_BYTES = 260;
    private static final int MEMBER_TABLE_BYTES = 200;
    private static final int RESIDUAL_BYTES = 48;
    private static final int NODE_BYTES = 24;
    private static final int TEXT_BYTES = 48;

    private record TermKey(Dimension dimension, Predicate.Term term) {}

    private record TableKey(Dimension dimension, Predicate.Anchor anchor) {}

    private final ObjLongConsumer<Object> fields;
    private final ObjLongConsumer<Object> terms;
    private final Set<Object> seen = new HashSet<>();
    private @Nullable Set<Expr> seenTrees;
    private long ownBytes;

    private Footprint(ObjLongConsumer<Object> fields, ObjLongConsumer<Object> terms) {
        this.fields = fields;
        this.terms = terms;
    }

    /** As {@link CompiledFilter#ownBytes}. */
    static long measure(
            Plan plan, @Nullable Expr check, ObjLongConsumer<Object> fields, ObjLongConsumer<Object> terms) {
        Footprint footprint = new Footprint(fields, terms);
        if (check != null) {
            footprint.addTree(check);
        }
        for (Plan.Conjunction conjunction : plan.conjunctions()) {
            footprint.ownBytes += ROW_BYTES
                    + (check == null
                            ? 0
                            : RESIDUAL_BYTES + 4L * conjunction.residual().size());
            for (Predicate predicate : conjunction.predicates()) {
                footprint.addPredicate(predicate, conjunction.predicates().size() == 1);
            }
            for (Expr residual : conjunction.residual()) {
                footprint.addTree(residual);
                residual.forEachPath(footprint::addField);
            }
        }
        return footprint.ownBytes;
    }

    /** A row whose only predicate is a list is filed in the tree under each of its terms. */
    private void addPredicate(Predicate predicate, boolean isOnly) {
        Dimension dimension = predicate.dimension();
        if (seen.add(dimension)) {
            long calls = 0;
            for (Expr call = dimension.operand();
                    call instanceof Expr.Call;
                    call = call.children().get(0)) {
                calls++;
            }
            fields.accept(dimension, AXIS_BYTES + calls * 3 * NODE_BYTES);
            addField(dimension.path());
        }
        if (predicate instanceof Predicate.Range range) {
            ownBytes += RANGE_BYTES + bytesOf(range.low()) + bytesOf(range.high());
            return;
        }
        ownBytes += LIST_BYTES;
        for (Predicate.Term term : ((AnyTerm) predicate).terms()) {
            ownBytes += isOnly ? FILED_TERM_USE_BYTES : TERM_USE_BYTES;
            share(terms, new TermKey(dimension, term), TERM_BYTES + utf8Bytes(term.value()));
            share(fields, new TableKey(dimension, Predicate.Anchor.WHOLE), TERM_TABLE_BYTES);
            if (term.anchor() != Predicate.Anchor.WHOLE) {
                boolean isInfix = term.anchor() == Predicate.Anchor.INFIX;
                share(
                        fields,
                        new TableKey(dimension, term.anchor()),
                        AFFIX_TABLE_BYTES + (isInfix ? INFIX_TABLE_BYTES : 0));
            }
        }
    }

    /** Each prefix of a path is a field, with its own list of steps. */
    private void addField(FieldPath path) {
        int steps = path.steps().size();
        if (steps > 0 && seen.add(path)) {
            long name = path.steps().get(steps - 1) instanceof FieldPath.Name last
                    ? 3L * last.name().length()
                    : 0;
            fields.accept(path, FIELD_BYTES + name + 4L * steps + (steps > 1 ? MEMBER_TABLE_BYTES : 0));
            if (steps > 1) {
                addField(path.prefix(steps - 1));
            }
        }
    }

    private void share(ObjLongConsumer<Object> parts, Object key, long bytes) {
        if (seen.add(key)) {
            parts.accept(key, bytes);
        }
    }

    /** The conjunctions and the check hold the same subtrees, which count once. */
    private void addTree(Expr expr) {
        if (expr instanceof Expr.Logical) {
            seenTrees = seenTrees == null ? Collections.newSetFromMap(new IdentityHashMap<>(4)) : seenTrees;
            if (!seenTrees.add(expr)) {
                return;
            }
        }
        ownBytes += NODE_BYTES + bytesBesideChildren(expr);
        expr.children().forEach(this::addTree);
    }

    private static long bytesBesideChildren(Expr expr) {
        if (expr instanceof Expr.Literal literal) {
            return literal.value() instanceof Value.Text text ? 16 + bytesOf(text.value()) : NODE_BYTES;
        } else if (expr instanceof FieldPath path) {
            long bytes = NODE_BYTES;
            for (FieldPath.Step step : path.steps()) {
                bytes += 20 + (step instanceof FieldPath.Name name ? bytesOf(name.name()) : 0);
            }
            return bytes;
        } else if (expr instanceof Expr.Matches matches) {
            return matches.pattern().retainedBytes();
        } else if (expr instanceof Expr.InCidr test) {
            return bytesOf(test.network()) + bytesOf(test.networkBits());
        } else if (expr instanceof Expr.Arithmetic chain) {
            return 3 * NODE_BYTES + 8L * chain.children().size();
        }
        boolean hasList = expr instanceof Expr.And
                || expr instanceof Expr.Or
                || expr instanceof Expr.In
                || expr instanceof Expr.Call;
        return hasList ? NODE_BYTES + 4L * expr.children().size() : 0;
    }

    private static long bytesOf(String text) {
        return TEXT_BYTES + Texts.heapBytes(text);
    }

    /** A text is held in the row, and again among its tree's sorted bounds. */
    private static long bytesOf(Predicate.@Nullable Bound bound) {
        return bound == null ? 0 : 2 * utf8Bytes(bound.value());
    }

    private static long utf8Bytes(Value constant) {
        if (!(constant instanceof Value.Text text)) {
            return 0;
        }
        long bytes = 20;
        for (int i = 0; i < text.value().length(); i++) {
            char c = text.value().charAt(i);
            bytes += c < 0x80 ? 1 : c < 0x800 ? 2 : 3;
        }
        return bytes;
    }
}
