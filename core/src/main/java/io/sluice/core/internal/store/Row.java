package io.sluice.core.internal.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.core.internal.plan.Predicate.Bound;
import io.sluice.core.internal.plan.Predicate.Sense;
import io.sluice.core.internal.util.Ints;
import io.sluice.core.internal.value.Value;
import io.sluice.core.internal.value.Value.Num;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The format of a row: one conjunction in one {@code int[]}, so that checking it costs one cache miss. Only its dead
 * mark ever changes. Methods that take {@code at} are about the predicate that starts there.
 *
 * <pre>
 * row          filter, flags, predicate...
 * terms        header, count, term... (ascending)
 * number range header, both excesses, low (2 ints), high (2 ints); inclusive, as (nearest, excess) pairs
 * text range   header, low's length, high's length or -1, their bytes four to an int; low inclusive, high exclusive
 * </pre>
 */
public final class Row {
    public static final int FIRST_PREDICATE = 2;

    private static final int FLAGS = 1;
    private static final int DEAD = 1;
    private static final int HAS_RESIDUAL = 2;
    private static final int CONJUNCTION_SHIFT = 2;

    private static final int TERMS = 0;
    private static final int NUMBER_RANGE = 1;
    private static final int TEXT_RANGE = 2;
    private static final int SHAPE_MASK = 3;
    private static final int SENSE_SHIFT = 2;
    private static final int AXIS_SHIFT = 4;
    private static final int NUMBER_RANGE_INTS = 6;
    private static final Sense[] SENSES = Sense.values();

    private Row() {}

    public static int filter(int[] row) {
        return row[0];
    }

    public static boolean isDead(int[] row) {
        return (row[FLAGS] & DEAD) != 0;
    }

    public static boolean hasResidual(int[] row) {
        return (row[FLAGS] & HAS_RESIDUAL) != 0;
    }

    /** Where the next predicate starts; the row's length after the last. */
    public static int next(int[] row, int at) {
        return switch (row[at] & SHAPE_MASK) {
            case TERMS -> at + 2 + row[at + 1];
            case NUMBER_RANGE -> at + NUMBER_RANGE_INTS;
            default -> at + 3 + (row[at + 1] + Math.max(0, row[at + 2]) + 3) / 4;
        };
    }

    public static int axis(int[] row, int at) {
        return row[at] >>> AXIS_SHIFT;
    }

    /** Whether the predicate needs some element to pass, which is what lets an index reach it. */
    public static boolean isPositive(int[] row, int at) {
        return (row[at] >> SENSE_SHIFT & 3) == 0;
    }

    public static boolean isTerms(int[] row, int at) {
        return (row[at] & SHAPE_MASK) == TERMS;
    }

    public static boolean isTextRange(int[] row, int at) {
        return (row[at] & SHAPE_MASK) == TEXT_RANGE;
    }

    public static int termCount(int[] row, int at) {
        return row[at + 1];
    }

    public static int term(int[] row, int at, int index) {
        return row[at + 2 + index];
    }

    public static boolean hasTerm(int[] row, int at, int term) {
        return row[at + 1] == 1
                ? row[at + 2] == term
                : Arrays.binarySearch(row, at + 2, at + 2 + row[at + 1], term) >= 0;
    }

    public static double low(int[] row, int at) {
        return Double.longBitsToDouble(Ints.longAt(row, at + 2));
    }

    public static double high(int[] row, int at) {
        return Double.longBitsToDouble(Ints.longAt(row, at + 4));
    }

    public static int lowExcess(int[] row, int at) {
        return (short) row[at + 1];
    }

    public static int highExcess(int[] row, int at) {
        return row[at + 1] >> 16;
    }

    public static byte[] lowText(int[] row, int at) {
        return text(row, at, 0, row[at + 1]);
    }

    public static byte @Nullable [] highText(int[] row, int at) {
        return row[at + 2] < 0 ? null : text(row, at, row[at + 1], row[at + 2]);
    }

    static int conjunction(int[] row) {
        return row[FLAGS] >>> CONJUNCTION_SHIFT;
    }

    static void markDead(int[] row) {
        row[FLAGS] |= DEAD;
    }

    public static Sense sense(int[] row, int at) {
        return SENSES[row[at] >> SENSE_SHIFT & 3];
    }

    /** The two bits that stand for a sense, here and in the tables of a device. */
    public static int senseBits(Sense sense) {
        return switch (sense) {
            case SOME -> 0;
            case NONE_OF_ITS_KIND -> 1;
            case NONE_OF_ANY_KIND -> 2;
            case NONE -> 3;
        };
    }

    static boolean reachesLow(int[] row, int at, double nearest, int excess) {
        double low = low(row, at);
        return nearest > low || (nearest == low && excess >= lowExcess(row, at));
    }

    static boolean reachesLow(int[] row, int at, byte[] text) {
        return compare(text, row, at, 0, row[at + 1]) >= 0;
    }

    static boolean inRange(int[] row, int at, double nearest, int excess) {
        double high = high(row, at);
        return reachesLow(row, at, nearest, excess)
                && (nearest < high || (nearest == high && excess <= highExcess(row, at)));
    }

    static boolean inRange(int[] row, int at, byte[] text) {
        return reachesLow(row, at, text) && (row[at + 2] < 0 || compare(text, row, at, row[at + 1], row[at + 2]) < 0);
    }

    static void writeStart(Ints out, int filter, int conjunction, boolean hasResidual) {
        out.add(filter);
        out.add(conjunction << CONJUNCTION_SHIFT | (hasResidual ? HAS_RESIDUAL : 0));
    }

    /** The terms are ascending and distinct. */
    static void writeTerms(Ints out, int axis, Sense sense, Ints terms) {
        writeHeader(out, axis, sense, TERMS);
        out.add(terms.size);
        out.add(terms.items, 0, terms.size);
    }

    static void writeNumberRange(Ints out, int axis, Sense sense, @Nullable Bound low, @Nullable Bound high) {
        Num from = inclusive(low, Double.NEGATIVE_INFINITY, 1);
        Num to = inclusive(high, Double.POSITIVE_INFINITY, -1);
        writeHeader(out, axis, sense, NUMBER_RANGE);
        out.add(to.excess() << 16 | (from.excess() & 0xFFFF));
        out.addLong(Double.doubleToRawLongBits(from.nearest()));
        out.addLong(Double.doubleToRawLongBits(to.nearest()));
    }

    static void writeTextRange(Ints out, int axis, Sense sense, @Nullable Bound low, @Nullable Bound high) {
        // The text that comes next after any text is that text with a NUL added.
        byte[] from = low == null ? new byte[0] : utf8(low, low.inclusive() ? "" : "\0");
        byte[] to = high == null ? new byte[0] : utf8(high, high.inclusive() ? "\0" : "");
        writeHeader(out, axis, sense, TEXT_RANGE);
        out.add(from.length);
        out.add(high == null ? -1 : to.length);
        ByteBuffer both = ByteBuffer.allocate((from.length + to.length + 3) & ~3)
                .order(ByteOrder.LITTLE_ENDIAN)
                .put(from)
                .put(to);
        for (int i = 0; i < both.capacity(); i += Integer.BYTES) {
            out.add(both.getInt(i));
        }
    }

    private static void writeHeader(Ints out, int axis, Sense sense, int shape) {
        out.add(axis << AXIS_SHIFT | senseBits(sense) << SENSE_SHIFT | shape);
    }

    /** A strict bound moves inwards by one unit of excess, which nothing lies between. */
    private static Num inclusive(@Nullable Bound bound, double unbounded, int inwards) {
        if (bound == null) {
            return Num.of(unbounded);
        }
        Num number = (Num) bound.value();
        return bound.inclusive() ? number : new Num(number.nearest(), number.excess() + inwards);
    }

    private static byte[] utf8(Bound bound, String suffix) {
        return (((Value.Text) bound.value()).value() + suffix).getBytes(UTF_8);
    }

    private static int compare(byte[] text, int[] row, int at, int offset, int length) {
        for (int i = 0; i < Math.min(text.length, length); i++) {
            int order = Byte.compareUnsigned(text[i], textByte(row, at, offset + i));
            if (order != 0) {
                return order;
            }
        }
        return text.length - length;
    }

    private static byte[] text(int[] row, int at, int offset, int length) {
        byte[] text = new byte[length];
        for (int i = 0; i < length; i++) {
            text[i] = textByte(row, at, offset + i);
        }
        return text;
    }

    private static byte textByte(int[] row, int at, int index) {
        return (byte) (row[at + 3 + index / 4] >> (index % 4 * 8));
    }
}
