package io.sluice.core.internal.read;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.fasterxml.jackson.core.io.NumberInput;
import io.sluice.core.internal.util.Bytes;
import io.sluice.core.internal.util.Meter;

/** Reads decimal numbers from bytes without allocating: exactly if they are integers of up to 64 bits, else as doubles. */
public final class DecimalScanner {
    /** A number of up to this many characters needs no memory. */
    public static final int SHORT_LENGTH = 64;

    /** Any number of up to this many digits fits a long. */
    private static final int SAFE_DIGITS = 18;

    private static final long MAX_EXACT_MANTISSA = 1L << 53;
    private static final double[] EXACT_POWERS = {
        1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18
    };

    private final char[] chars = new char[SHORT_LENGTH];
    private boolean isLong;
    private long payload;

    private final Meter meter;

    public DecimalScanner() {
        this(new Meter());
    }

    /** The meter is asked for the memory that a very long number takes. */
    public DecimalScanner(Meter meter) {
        this.meter = meter;
    }

    /** Whether the last number was a long, and not a double. */
    public boolean isLong() {
        return isLong;
    }

    /** The last number: a long, or a double's bits. */
    public long payload() {
        return payload;
    }

    /**
     * Reads the number at {@code from}, and returns where it ends, or -1 if there is none.
     *
     * @param json whether to hold to JSON, which refuses {@code +1}, {@code 01}, {@code .5} and {@code 5.}
     */
    public int scan(byte[] text, int from, int end, boolean json) {
        int after = from <= text.length - 2 * Long.BYTES ? scanShort(text, from, end) : -1;
        return after >= 0 ? after : scanAny(text, from, end, json);
    }

    /** Reads up to seven digits and a point with no loop, since a loop's end is mispredicted. Gives -1 for anything else. */
    private int scanShort(byte[] text, int from, int end) {
        int minus = text[from] == '-' ? 1 : 0;
        long word = Bytes.word(text, from + minus);
        int whole = Bytes.leadingDigits(word);
        int at = from + minus + whole;
        if (whole == 0 || whole == Long.BYTES || at > end || (whole > 1 && (byte) word == '0')) {
            return -1;
        }
        int fraction = 0;
        if (text[at] == '.') {
            long wholeBytes = (1L << (whole * Byte.SIZE)) - 1;
            word = (word & wholeBytes) | (Bytes.word(text, from + minus + 1) & ~wholeBytes);
            fraction = Bytes.leadingDigits(word) - whole;
            at += 1 + fraction;
            if (fraction == 0 || whole + fraction == Long.BYTES || at > end) {
                return -1;
            }
        }
        long mantissa = valueOfDigits(word << ((Long.BYTES - whole - fraction) * Byte.SIZE));
        isLong = fraction == 0;
        payload = isLong
                ? (mantissa ^ -minus) + minus
                : Double.doubleToRawLongBits((double) mantissa / EXACT_POWERS[fraction]) | (long) minus << 63;
        return (text[at] | 0x20) == 'e' ? -1 : at;
    }

    /** Joins neighbours into pairs, fours and all eight. Zero bytes count as zeros. */
    private static long valueOfDigits(long word) {
        long pairs = ((word & 0x0F0F0F0F0F0F0F0FL) * (10 << 8 | 1)) >>> 8;
        long fours = ((pairs & 0x00FF00FF00FF00FFL) * (100 << 16 | 1)) >>> 16;
        return ((fours & 0x0000FFFF0000FFFFL) * (10_000L << 32 | 1)) >>> 32;
    }

    private int scanAny(byte[] text, int from, int end, boolean json) {
        boolean negative = from < end && text[from] == '-';
        int start = negative || (!json && from < end && text[from] == '+') ? from + 1 : from;
        int at = start;
        long mantissa = 0;
        for (; at < end && isDigit(text[at]); at++) {
            mantissa = mantissa * 10 + (text[at] - '0');
        }
        int whole = at - start;
        int fraction = 0;
        boolean point = at < end && text[at] == '.';
        if (point) {
            for (at++; at < end && isDigit(text[at]); at++, fraction++) {
                mantissa = mantissa * 10 + (text[at] - '0');
            }
        }
        if (json
                ? whole == 0 || (whole > 1 && text[start] == '0') || (point && fraction == 0)
                : whole + fraction == 0) {
            return -1;
        }
        if (at < end && (text[at] | 0x20) == 'e') {
            return withExponent(text, from, at + 1, end);
        }
        isLong = !point && (whole <= SAFE_DIGITS || fitsLong(text, start, at, mantissa, negative));
        if (isLong) {
            payload = negative ? -mantissa : mantissa;
        } else if (whole + fraction <= SAFE_DIGITS && mantissa <= MAX_EXACT_MANTISSA) {
            // Both operands are exact, so the one rounding of the division gives the nearest double.
            double value = (double) mantissa / EXACT_POWERS[fraction];
            payload = Double.doubleToRawLongBits(negative ? -value : value);
        } else {
            parseDouble(text, from, at);
        }
        return at;
    }

    private int withExponent(byte[] text, int from, int afterE, int end) {
        int digits = afterE < end && (text[afterE] == '+' || text[afterE] == '-') ? afterE + 1 : afterE;
        int at = digits;
        while (at < end && isDigit(text[at])) {
            at++;
        }
        if (at == digits) {
            return -1;
        }
        parseDouble(text, from, at);
        return at;
    }

    /** Nineteen digits cannot overflow an unsigned long, so {@code magnitude} is right for them. */
    private static boolean fitsLong(byte[] text, int from, int to, long magnitude, boolean negative) {
        int first = from;
        while (first < to && text[first] == '0') {
            first++;
        }
        return to - first <= SAFE_DIGITS + 1 && (magnitude >= 0 || (negative && magnitude == Long.MIN_VALUE));
    }

    private void parseDouble(byte[] text, int from, int to) {
        int length = to - from;
        double value;
        if (length > chars.length) {
            meter.require(3L * length);
            value = Double.parseDouble(new String(text, from, length, ISO_8859_1));
        } else {
            for (int i = 0; i < length; i++) {
                chars[i] = (char) text[from + i];
            }
            value = NumberInput.parseDouble(chars, 0, length, true);
        }
        isLong = false;
        payload = Double.doubleToRawLongBits(value);
    }

    private static boolean isDigit(byte b) {
        return b >= '0' && b <= '9';
    }
}
