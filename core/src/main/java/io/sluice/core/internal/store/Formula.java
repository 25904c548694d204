package io.sluice.core.internal.store;

import io.sluice.core.internal.code.Frame;
import io.sluice.core.internal.code.Program;
import io.sluice.core.internal.eval.Conversions;
import io.sluice.core.internal.eval.Evaluator;
import io.sluice.core.internal.plan.Dimension;
import io.sluice.core.internal.plan.Dimension.View;
import io.sluice.core.internal.syntax.Expr;
import io.sluice.core.internal.syntax.Operator;
import io.sluice.core.internal.util.Meter;
import io.sluice.core.internal.value.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Computes the elements of an axis that {@link Dimension#isFormula}. For any thread. */
final class Formula {
    private final View view;

    /** The whole operand or, for a sum, its terms. A ratio's divisor comes last. */
    private final Program[] programs;

    /** For the terms of a sum. */
    private final double[] factors;

    Formula(Dimension dimension) {
        this.view = dimension.view();
        Expr operand = dimension.operand();
        List<Expr> parts = new ArrayList<>();
        if (view == View.SUM || view == View.RATIO) {
            Expr.Arithmetic sum = (Expr.Arithmetic)
                    (view == View.SUM ? operand : operand.children().get(0));
            factors = new double[sum.operators().size()];
            for (int i = 0; i < factors.length; i++) {
                // The weight is kept apart, or an array would pass for no value.
                Expr term = sum.children().get(i + 1);
                double weight = weightOf(term);
                parts.add(weight == 1 ? term : term.children().get(0));
                factors[i] = sum.operators().get(i) == Operator.ADD ? weight : -weight;
            }
        } else {
            factors = new double[0];
        }
        if (view != View.SUM) {
            parts.add(view == View.RATIO ? operand.children().get(1) : operand);
        }
        programs = parts.stream()
                .map(part -> new Program(part, factors.length > 0 || view == View.NUMBER_OR_ANY))
                .toArray(Program[]::new);
    }

    /** Null unless the formula is one number, seen as it is. */
    @Nullable
    Program plainNumber() {
        return view == View.NUMBER && programs[0].expr().givesNumber() ? programs[0] : null;
    }

    void compute(Axis axis, Frame frame, ElementReader reader, Elements into) {
        if (factors.length > 0) {
            computeSum(axis, frame, into);
            return;
        }
        if (programs[0].expr() instanceof Expr.Any any) {
            readForEach(any, frame.evaluator, frame.meter, value -> reader.readFormula(axis, value, into));
            return;
        }
        double number = programs[0].tryNumber(frame);
        if (!Double.isNaN(number)) {
            ElementReader.readNumber(axis, false, Double.doubleToRawLongBits(number), into);
        } else if (view != View.NUMBER_OR_ANY) {
            reader.readFormula(axis, programs[0].value(frame), into);
        } else {
            readNumberOrAny(axis, programs[0].value(frame), frame.meter, into);
        }
    }

    private static void readNumberOrAny(Axis axis, Value value, Meter meter, Elements into) {
        Value.Num number = Conversions.number(value, meter);
        if (number != null) {
            into.addNumber(number.nearest(), number.excess());
        } else if (!(value instanceof Value.Nothing)) {
            into.fillWithEverything(axis);
        }
    }

    /** Anything but an array is an array of one, as in the evaluator. */
    private static void readForEach(Expr operand, Evaluator evaluator, Meter meter, Consumer<Value> values) {
        if (operand instanceof Expr.Any any) {
            boolean unused = new Value.Array(List.of(evaluator.value(any.array())), false)
                    .anyElement(
                            element -> {
                                readForEach(any.condition(), evaluator.at(element), meter, values);
                                return false;
                            },
                            meter);
        } else {
            values.accept(evaluator.value(operand));
        }
    }

    private void computeSum(Axis axis, Frame frame, Elements into) {
        double sum = 0;
        double size = 0;
        for (int i = 0; i < factors.length; i++) {
            double term = factors[i] * summand(programs[i], frame);
            sum += term;
            size += Math.abs(term);
        }
        double divisor = view == View.RATIO ? summand(programs[factors.length], frame) : 1;
        if (size + divisor == Double.POSITIVE_INFINITY) {
            into.fillWithEverything(axis);
        } else if (divisor > 0 && !Double.isNaN(sum)) {
            into.addNumber((sum - size * Dimension.SLACK) / divisor + 0.0, 0);
            into.addNumber((sum + size * Dimension.SLACK) / divisor + 0.0, 0);
        }
    }

    /** NaN for no number, and infinity for what has no safe bounds: an array, or a number that is extremely large or small. */
    private static double summand(Program program, Frame frame) {
        double number = program.tryNumber(frame);
        if (Double.isNaN(number)) {
            Value value = program.value(frame);
            Value.Num parsed = Conversions.number(value, frame.meter);
            number = value instanceof Value.Array
                    ? Double.POSITIVE_INFINITY
                    : parsed == null ? Double.NaN : parsed.nearest();
        }
        double size = Math.abs(number);
        return size > 1 / Dimension.LEAST_SUMMAND || (size > 0 && size < Dimension.LEAST_SUMMAND)
                ? Double.POSITIVE_INFINITY
                : number;
    }

    private static double weightOf(Expr term) {
        return term instanceof Expr.Arithmetic product
                        && product.operators().equals(List.of(Operator.MULTIPLY))
                        && product.children().get(1) instanceof Expr.Literal weight
                        && weight.value() instanceof Value.Num number
                ? number.nearest()
                : 1;
    }
}
