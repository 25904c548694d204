package io.sluice.core.internal.eval;

import io.sluice.core.internal.syntax.Builtin;
import io.sluice.core.internal.syntax.Operator;
import io.sluice.core.internal.value.Addresses;
import io.sluice.core.internal.value.Earth;
import io.sluice.core.internal.value.Instants;
import io.sluice.core.internal.value.Kinds;
import io.sluice.core.internal.value.Value;
import io.sluice.core.internal.value.Value.Array;
import io.sluice.core.internal.value.Value.Num;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Locale;
import java.util.function.UnaryOperator;

/** The built-in functions. On the wrong kind, each gives {@link Value#MISSING}. */
final class Functions {
    private Functions() {}

    static Value apply(Builtin function, List<Value> arguments) {
        Value first = arguments.get(0);
        return switch (function) {
            case SIZE ->
                first instanceof Array array
                        ? Num.of((array.gathered() ? array.elements() : array.items()).size())
                        : Value.MISSING;
            case EXISTS ->
                new Value.Bool(
                        (first instanceof Array array && array.gathered())
                                ? !array.items().isEmpty()
                                : first != Value.MISSING);
            case COALESCE ->
                arguments.stream().filter(value -> !isNull(value)).findFirst().orElse(Value.MISSING);
            case DISTANCE_KM -> distance(arguments);
            case LOWER, UPPER, TRIM, LENGTH -> elementwise(first, value -> onText(function, value));
            case ABS -> elementwise(first, Functions::abs);
            case TIMESTAMP, EPOCH_MILLIS, EPOCH_SECONDS, YEAR, MONTH, DAY, HOUR, MINUTE ->
                elementwise(first, value -> onInstant(function, value));
        };
    }

    static Value inNetwork(Value address, String networkBits) {
        return elementwise(address, value -> {
            String text = Kinds.text(value);
            String bits = text == null ? null : Addresses.bits(text);
            return bits == null ? Value.MISSING : new Value.Bool(bits.startsWith(networkBits));
        });
    }

    static boolean isNull(Value value) {
        if (value instanceof Array array) {
            return array.gathered() && array.items().stream().allMatch(Value.Nothing.class::isInstance);
        }
        return value instanceof Value.Nothing;
    }

    private static Value elementwise(Value value, UnaryOperator<Value> function) {
        return value instanceof Array array
                ? new Array(array.elements().stream().map(function).toList(), array.gathered())
                : function.apply(value);
    }

    private static Value onText(Builtin function, Value value) {
        String text = Kinds.text(value);
        if (text == null) {
            return Value.MISSING;
        }
        return switch (function) {
            case LOWER -> new Value.Text(text.toLowerCase(Locale.ROOT));
            case UPPER -> new Value.Text(text.toUpperCase(Locale.ROOT));
            case TRIM -> new Value.Text(trimSpaces(text));
            default -> Num.of(text.codePointCount(0, text.length()));
        };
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

    private static Value abs(Value value) {
        Num number = Kinds.number(value);
        return number == null
                ? Value.MISSING
                : Operations.apply(Num.of(0), number.nearest() < 0 ? Operator.SUBTRACT : Operator.ADD, number);
    }

    private static Value onInstant(Builtin function, Value value) {
        Value.Time time = Kinds.time(value);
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

    private static Value distance(List<Value> arguments) {
        double[] degrees = new double[4];
        for (int i = 0; i < degrees.length; i++) {
            Num number = Kinds.number(arguments.get(i));
            degrees[i] = number == null ? Double.NaN : number.nearest();
        }
        return Earth.isPlace(degrees[0], degrees[1]) && Earth.isPlace(degrees[2], degrees[3])
                ? Num.of(Earth.distanceKm(degrees[0], degrees[1], degrees[2], degrees[3]))
                : Value.MISSING;
    }
}
