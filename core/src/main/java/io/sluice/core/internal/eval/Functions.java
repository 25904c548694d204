package io.sluice.core.internal.eval;

import io.sluice.core.internal.syntax.Builtin;
import io.sluice.core.internal.syntax.Operator;
import io.sluice.core.internal.util.Meter;
import io.sluice.core.internal.value.Addresses;
import io.sluice.core.internal.value.Cases;
import io.sluice.core.internal.value.Earth;
import io.sluice.core.internal.value.Instants;
import io.sluice.core.internal.value.Kinds;
import io.sluice.core.internal.value.Texts;
import io.sluice.core.internal.value.Value;
import io.sluice.core.internal.value.Value.Array;
import io.sluice.core.internal.value.Value.Num;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.function.UnaryOperator;

/** The built-in functions. On the wrong kind, each gives {@link Value#MISSING}. */
public final class Functions {
    private static final int STEPS_PER_CALL = 4;
    private static final int STEPS_PER_DISTANCE = 12;
    private static final int STEPS_PER_ADDRESS = 60;

    /** For each capital sigma, the JDK finds the ends of its word. */
    private static final int STEPS_PER_SIGMA = 300;

    private Functions() {}

    static Value apply(Builtin function, List<Value> arguments, Meter meter) {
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
            case DISTANCE_KM -> distance(arguments, meter);
            default -> elementwise(first, value -> applyToElement(function, value, meter), meter);
        };
    }

    /** For a function that {@link Builtin#isElementwise}, and a value that is no array. */
    public static Value applyToElement(Builtin function, Value value, Meter meter) {
        meter.step(STEPS_PER_CALL);
        return switch (function) {
            case LOWER, UPPER, TRIM, LENGTH -> onText(function, value, meter);
            case ABS -> abs(value, meter);
            default -> onInstant(function, value, meter);
        };
    }

    static Value inNetwork(Value address, String networkBits, Meter meter) {
        return elementwise(
                address,
                value -> {
                    meter.step(STEPS_PER_ADDRESS);
                    String text = Kinds.text(value);
                    String bits = text == null ? null : Addresses.bits(text);
                    return bits == null ? Value.MISSING : new Value.Bool(bits.startsWith(networkBits));
                },
                meter);
    }

    static boolean isNull(Value value, Meter meter) {
        if (value instanceof Array array) {
            return array.gathered() && !array.anyItem(item -> !(item instanceof Value.Nothing), meter);
        }
        return value instanceof Value.Nothing;
    }

    private static int size(Array array, Meter meter) {
        if (!array.gathered()) {
            return array.items().size();
        }
        int[] count = {0};
        array.anyElement(element -> ++count[0] < 0, meter);
        return count[0];
    }

    private static Value elementwise(Value value, UnaryOperator<Value> function, Meter meter) {
        return value instanceof Array array
                ? array.derive(
                        test -> array.anyElement(element -> test.test(function.apply(element)), meter),
                        array.gathered(),
                        meter)
                : function.apply(value);
    }

    private static Value onText(Builtin function, Value value, Meter meter) {
        String text = Kinds.text(value);
        if (text == null) {
            return Value.MISSING;
        }
        meter.step(text.length() / 8);
        if (function == Builtin.LENGTH) {
            return Num.of(text.codePointCount(0, text.length()));
        }
        long bytes = Texts.heapBytes(text);
        meter.allocate(bytes);
        if (function == Builtin.TRIM) {
            return new Value.Text(trimSpaces(text));
        }
        // Upper case and wide characters go through a buffer, and take longer.
        if (function == Builtin.UPPER || bytes > text.length()) {
            meter.step(text.length() / 2);
            meter.require(bytes);
        }
        return new Value.Text(function == Builtin.UPPER ? Cases.upper(text) : lower(text, meter));
    }

    private static String lower(String text, Meter meter) {
        for (int at = text.indexOf('Σ'); at >= 0; at = text.indexOf('Σ', at + 1)) {
            meter.step(STEPS_PER_SIGMA);
        }
        return Cases.lower(text);
    }

    private static String trimSpaces(String text) {
        int from = 0;
        int to = text.length();
        while (from < to && text.charAt(from) == ' ') {
            from++;
        }
        while (to > from && text.charAt(to - 1) == ' ') {
            to--;
        }
        return text.substring(from, to);
    }

    private static Value abs(Value value, Meter meter) {
        Num number = Conversions.number(value, meter);
        return number == null
                ? Value.MISSING
                : Operations.apply(Num.of(0), number.nearest() < 0 ? Operator.SUBTRACT : Operator.ADD, number, meter);
    }

    private static Value onInstant(Builtin function, Value value, Meter meter) {
        Value.Time time = Conversions.time(value, meter);
        if (time == null) {
            return Value.MISSING;
        }
        long seconds = Math.floorDiv(time.micros(), Instants.MICROS_PER_SECOND);
        LocalDateTime utc = LocalDateTime.ofEpochSecond(seconds, 0, ZoneOffset.UTC);
        return switch (function) {
            case EPOCH_MILLIS -> Num.of(Math.floorDiv(time.micros(), 1000L));
            case EPOCH_SECONDS -> Num.of(seconds);
            case YEAR -> Num.of(utc.getYear());
            case MONTH -> Num.of(utc.getMonthValue());
            case DAY -> Num.of(utc.getDayOfMonth());
            case HOUR -> Num.of(utc.getHour());
            case MINUTE -> Num.of(utc.getMinute());
            default -> time;
        };
    }

    private static Value distance(List<Value> arguments, Meter meter) {
        meter.step(STEPS_PER_DISTANCE);
        double[] degrees = new double[4];
        for (int i = 0; i < degrees.length; i++) {
            Num number = Conversions.number(arguments.get(i), meter);
            degrees[i] = number == null ? Double.NaN : number.nearest();
        }
        return Earth.isPlace(degrees[0], degrees[1]) && Earth.isPlace(degrees[2], degrees[3])
                ? Num.of(Earth.distanceKm(degrees[0], degrees[1], degrees[2], degrees[3]))
                : Value.MISSING;
    }
}
