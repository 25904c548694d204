package io.sluice.core.internal.store;

import io.sluice.core.internal.code.Program;
import io.sluice.core.internal.plan.Dimension;
import io.sluice.core.internal.read.Field;
import io.sluice.core.internal.read.Schema;
import io.sluice.core.internal.syntax.Builtin;
import io.sluice.core.internal.syntax.Expr;
import io.sluice.core.internal.syntax.FieldPath;
import io.sluice.core.internal.value.Value;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A dimension that some filter uses, under a small id. */
final class Axis {
    final int id;
    final Dimension dimension;
    final Dimension.View view;
    // It has one or the other.
    final @Nullable Field field;
    final @Nullable Formula formula;

    /** The formula's program, if it gives one plain number. */
    final @Nullable Program number;

    /** One step from the field to the view: a function with its further arguments, or with none, JSON() and a path. */
    record Step(@Nullable Builtin function, List<Value> constants, List<FieldPath.Step> path) {}

    /** The innermost first. */
    final List<Step> steps;

    final boolean isComputed;

    int users;
    int undeferredUsers;

    /** Null while no filter has a term on this axis. */
    @Nullable
    TermTable terms;

    /** The schema has the dimension's fields. */
    Axis(int id, Dimension dimension, Schema schema) {
        this.id = id;
        this.dimension = dimension;
        this.view = dimension.view();
        this.formula = dimension.isFormula() ? new Formula(dimension) : null;
        this.number = formula == null ? null : formula.plainNumber();
        this.field = formula == null ? schema.find(dimension.path()) : null;
        this.steps = formula != null
                ? List.of()
                : dimension.functions().stream().map(Axis::stepOf).toList();
        this.isComputed = !steps.isEmpty();
    }

    private static Step stepOf(Expr function) {
        if (function instanceof Expr.Json json) {
            return new Step(null, List.of(), json.steps());
        }
        List<Value> constants = function.children().stream()
                .skip(1)
                .map(argument -> ((Expr.Literal) argument).value())
                .toList();
        return new Step(((Expr.Call) function).function(), constants, List.of());
    }
}
