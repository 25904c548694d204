package io.sluice.core.internal.eval;

import io.sluice.core.internal.syntax.Builtin;
import io.sluice.core.internal.syntax.Relation;
import io.sluice.core.internal.util.Meter;
import io.sluice.core.internal.value.Casts;
import io.sluice.core.internal.value.Earth;
import io.sluice.core.internal.value.Kinds;
import io.sluice.core.internal.value.Texts;
import io.sluice.core.internal.value.Value;
import io.sluice.core.internal.value.Value.Array;
import io.sluice.core.internal.value.Value.Num;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The built-in functions. On the wrong kind, each gives {@link Value#MISSING}. */
public final class Functions {
    private static final int STEPS_PER_CALL = 4;
    private static final int STEPS_PER_DISTANCE = 12;

    private Functions() {}

    public static Value apply(Builtin function, List<Value> arguments, Meter meter) {
        Value first = arguments.get(0);
        return switch (function) {
            case SIZE -> first instanceof Array array ? Num.of(size(array, meter)) : Value.MISSING;
            case EXISTS ->
                new Value.Bool(
                        (first instanceof Array array && array.gathered())
                                ? array.anyItem(item -> true, meter)
                                : first != Value.MISSING);
            case COALESCE ->
                arguments.stream()
                        .filter(value -> !isNull(value, meter))
                        .findFirst()
                        .orElse(Value.MISSING);
            case CONCAT -> TextFunctions.concat(arguments, meter);
            case LEAST -> extreme(arguments, Relation.LESS, meter);
            case GREATEST -> extreme(arguments, Relation.GREATER, meter);
            case DISTANCE_KM -> distance(arguments, meter);
            default -> {
                List<Value> others = arguments.subList(1, arguments.size());
                yield elementwise(first, value -> applyToElement(function, value, others, meter), meter);
            }
        };
    }

    /** For a function that {@link Builtin#isElementwise}, a value that is no array, and the arguments after it. */
    public static Value applyToElement(Builtin function, Value value, List<Value> others, Meter meter) {
        meter.step(STEPS_PER_CALL);
        Value result = switch (function.takes()) {
            case TEXT -> TextFunctions.apply(function, value, others, meter);
            case NUMBER -> NumberFunctions.apply(function, value, others, meter);
            case INSTANT -> TimeFunctions.apply(function, value, others, meter);
            default -> cast(function, value, meter);
        };
        return result == null ? Value.MISSING : result;
    }

    static boolean isNull(Value value, Meter meter) {
        if (value instanceof Array array) {
            return array.gathered() && !array.anyItem(item -> !(item instanceof Value.Nothing), meter);
        }
        return value instanceof Value.Nothing;
    }

    static Value elementwise(Value value, UnaryOperator<Value> function, Meter meter) {
        return value instanceof Array array
                ? array.derive(
                        test -> array.anyElement(element -> test.test(function.apply(element)), meter),
                        array.gathered(),
                        meter)
                : function.apply(value);
    }

    /** NaN for what is no number. */
    static double degrees(Value value, Meter meter) {
        Num number = Conversions.number(value, meter);
        return number == null ? Double.NaN : number.nearest();
    }

    private static int size(Array array, Meter meter) {
        if (!array.gathered()) {
            return array.items().size();
        }
        int[] count = {0};
        array.anyElement(element -> ++count[0] < 0, meter);
        return count[0];
    }

    private static @Nullable Value cast(Builtin type, Value value, Meter meter) {
        Conversions.chargeForCast(value, meter);
        return switch (type) {
            case AS_NUMBER -> Casts.toNumber(value);
            case AS_INTEGER -> Casts.toInteger(value);
            case AS_BOOLEAN -> Casts.toBoolean(value);
            default -> Casts.toText(value);
        };
    }

    /** Nulls are passed over, and an array gives all its elements. Values with no order between them give no result. */
    private static Value extreme(List<Value> arguments, Relation beats, Meter meter) {
        Value[] best = {Value.MISSING};
        boolean isUnordered = new Array(arguments, false)
                .anyElement(
                        next -> {
                            if (best[0] == Value.MISSING
                                    || Comparisons.compare(next, beats, best[0], meter) == Truth.TRUE) {
                                best[0] = next;
                            }
                            return Comparisons.compare(
                                            next,
                                            beats == Relation.LESS ? Relation.AT_LEAST : Relation.AT_MOST,
                                            best[0],
                                            meter)
                                    != Truth.TRUE;
                        },
                        meter);
        // A lazy array has given its elements' memory back.
        String text = Kinds.text(best[0]);
        meter.allocate(text == null ? 0 : Texts.heapBytes(text));
        return isUnordered ? Value.MISSING : best[0];
    }

    private static Value distance(List<Value> arguments, Meter meter) {
        meter.step(STEPS_PER_DISTANCE);
        double[] degrees = new double[4];
        for (int i = 0; i < degrees.length; i++) {
            degrees[i] = degrees(arguments.get(i), meter);
        }
        return Earth.isPlace(degrees[0], degrees[1]) && Earth.isPlace(degrees[2], degrees[3])
                ? Num.of(Earth.distanceKm(degrees[0], degrees[1], degrees[2], degrees[3]))
                : Value.MISSING;
    }
}
