package io.sluice.core.internal.store;

import io.sluice.core.internal.plan.Dimension;
import io.sluice.core.internal.read.Field;
import io.sluice.core.internal.syntax.Builtin;
import io.sluice.core.internal.syntax.Expr;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A dimension that some filter uses, under a small id. */
final class Axis {
    final int id;
    final Dimension dimension;
    final Dimension.View view;
    final Field field;

    /** The functions that stand between the field and the view, the innermost first. */
    final List<Builtin> functions;

    final boolean isComputed;

    int users;

    /** Null while no filter has a term on this axis. */
    @Nullable
    TermTable terms;

    Axis(int id, Dimension dimension, Field field) {
        this.id = id;
        this.dimension = dimension;
        this.view = dimension.view();
        this.field = field;
        List<Builtin> calls = new ArrayList<>(0);
        for (Expr operand = dimension.operand();
                operand instanceof Expr.Call call;
                operand = call.children().get(0)) {
            calls.add(0, call.function());
        }
        this.functions = List.copyOf(calls);
        this.isComputed = !calls.isEmpty();
    }
}
