package io.sluice.core.internal.read;

import io.sluice.core.internal.util.Bytes;
import io.sluice.core.internal.util.Meter;
import io.sluice.core.internal.value.JsonValues;
import io.sluice.core.internal.value.Texts;

/**
 * Steps through JSON bytes, checking all of them and allocating nothing. It accepts exactly what {@link JsonValues}
 * does. Methods take a position and return the one after what they passed, or throw {@link Malformed}.
 */
public final class JsonScanner {
    /** Shared and without a stack trace, so that a flood of bad bodies stays cheap. */
    static final class Malformed extends RuntimeException {
        private static final long serialVersionUID = 1L;

        private Malformed() {
            super(null, null, false, false);
        }
    }

    @SuppressWarnings("StaticAssignmentOfThrowable")
    static final Malformed MALFORMED = new Malformed();

    private static final long ONES = 0x0101010101010101L;
    private static final long HIGH_BITS = 0x8080808080808080L;
    private static final String ESCAPES = "\"\\/bfnrt";
    private static final String ESCAPED = "\"\\/\b\f\n\r\t";
    private static final int UNICODE_ESCAPE_LENGTH = 6;

    private static final int FIRST_TEXT_BYTES = 64;

    final DecimalScanner number;

    /** Whether the last string had escapes. */
    boolean escaped;

    /** The result of {@link #unescape}. */
    byte[] text = new byte[FIRST_TEXT_BYTES];

    int textLength;

    private byte[] data = new byte[0];
    private int end;
    private final Meter meter;

    public JsonScanner() {
        this(new Meter());
    }

    /** The meter is charged for the buffer that strings with escapes are decoded in. */
    JsonScanner(Meter meter) {
        this.meter = meter;
        this.number = new DecimalScanner(meter);
        meter.onTrim(() -> {
            text = new byte[FIRST_TEXT_BYTES];
            reset(text, 0);
        });
    }

    /** Whether the bytes are one JSON value. */
    public boolean isValid(byte[] json, int from, int length) {
        reset(json, from + length);
        try {
            return skipSpace(skipValue(skipSpace(from), 1)) == end;
        } catch (Malformed e) {
            return false;
        }
    }

    void reset(byte[] data, int end) {
        this.data = data;
        this.end = end;
    }

    int end() {
        return end;
    }

    /** Past the end this gives 0, which is wrong wherever it stands. */
    byte byteAt(int at) {
        return at < end ? data[at] : 0;
    }

    int skipSpace(int from) {
        // Most JSON has no spaces, and this much is small enough to be inlined everywhere.
        return byteAt(from) > ' ' ? from : skipSomeSpace(from);
    }

    private int skipSomeSpace(int from) {
        int at = from;
        while (at < end
                && data[at] <= ' '
                && (data[at] == ' ' || data[at] == '\n' || data[at] == '\t' || data[at] == '\r')) {
            at++;
        }
        return at;
    }

    /** Passes a sign and the space around it. */
    int skipSign(int from, char sign) {
        int at = from;
        if (byteAt(at) != sign) {
            at = skipSpace(at);
            if (byteAt(at) != sign) {
                throw MALFORMED;
            }
        }
        return skipSpace(at + 1);
    }

    /** Passes the bracket at {@code at}, which opens level {@code depth}, and the space after it. */
    int enter(int at, int depth) {
        if (depth > JsonValues.MAX_DEPTH) {
            throw MALFORMED;
        }
        return skipSpace(at + 1);
    }

    int skipValue(int at, int depth) {
        return switch (byteAt(at)) {
            case '"' -> skipString(at);
            case '{' -> skipObject(at, depth);
            case '[' -> skipArray(at, depth);
            case 't' -> skipWord(at, "true");
            case 'f' -> skipWord(at, "false");
            case 'n' -> skipWord(at, "null");
            default -> skipNumber(at);
        };
    }

    /** Leaves the value in {@link #number}. */
    int readNumber(int at) {
        int after = number.scan(data, at, end, true);
        if (after < 0) {
            throw MALFORMED;
        }
        return after;
    }

    int skipString(int quote) {
        if (byteAt(quote) != '"') {
            throw MALFORMED;
        }
        escaped = false;
        int at = skipPlain(quote + 1);
        return byteAt(at) == '"' ? at + 1 : skipSpecial(at);
    }

    /** In valid JSON and from outside a string, finds the opening quote of the next string that is no key, or gives -1. */
    int nextStringValue(int from) {
        for (int at = from; at < end; ) {
            int after = data[at] == '"' ? skipString(at) : at + 1;
            if (data[at] == '"' && byteAt(skipSpace(after)) != ':') {
                return at;
            }
            at = after;
        }
        return -1;
    }

    /** A name with escapes is left decoded in {@link #text}. Jackson refuses unpaired surrogates in names, though not in values. */
    int skipName(int quote) {
        int after = skipString(quote);
        if (escaped && !unescape(quote + 1, after - 1)) {
            throw MALFORMED;
        }
        return after;
    }

    /** Decodes the content of a string that has been checked into {@link #text}, and says if its surrogates were all paired. */
    boolean unescape(int from, int to) {
        if (text.length < to - from) {
            meter.keep((long) to - from - text.length);
            text = new byte[to - from];
        }
        boolean paired = true;
        int length = 0;
        for (int at = from; at < to; ) {
            if (data[at] != '\\') {
                text[length++] = data[at++];
            } else if (data[at + 1] != 'u') {
                text[length++] = (byte) ESCAPED.charAt(ESCAPES.indexOf(data[at + 1]));
                at += 2;
            } else {
                int c = hex(at + 2);
                at += UNICODE_ESCAPE_LENGTH;
                if (Character.isHighSurrogate((char) c)
                        && data[at] == '\\'
                        && data[at + 1] == 'u'
                        && Character.isLowSurrogate((char) hex(at + 2))) {
                    c = Character.toCodePoint((char) c, (char) hex(at + 2));
                    at += UNICODE_ESCAPE_LENGTH;
                }
                paired &= Texts.wellFormed(c) == c;
                length = encode(Texts.wellFormed(c), length);
            }
        }
        textLength = length;
        return paired;
    }

    private int skipObject(int brace, int depth) {
        int at = enter(brace, depth);
        if (byteAt(at) == '}') {
            return at + 1;
        }
        while (true) {
            at = skipSpace(skipValue(skipSign(skipName(at), ':'), depth + 1));
            if (byteAt(at) == '}') {
                return at + 1;
            }
            at = skipSign(at, ',');
        }
    }

    private int skipArray(int bracket, int depth) {
        int at = enter(bracket, depth);
        if (byteAt(at) == ']') {
            return at + 1;
        }
        while (true) {
            at = skipSpace(skipValue(at, depth + 1));
            if (byteAt(at) == ']') {
                return at + 1;
            }
            at = skipSign(at, ',');
        }
    }

    private int skipNumber(int from) {
        int whole = byteAt(from) == '-' ? from + 1 : from;
        int at = byteAt(whole) == '0' ? whole + 1 : skipDigits(whole);
        if (byteAt(at) == '.') {
            at = skipDigits(at + 1);
        }
        if ((byteAt(at) | 0x20) == 'e') {
            at = skipDigits(byteAt(at + 1) == '+' || byteAt(at + 1) == '-' ? at + 2 : at + 1);
        }
        return at;
    }

    /** At least one. */
    private int skipDigits(int from) {
        int at = from;
        int digits = Long.BYTES;
        for (; digits == Long.BYTES && at <= end - Long.BYTES; at += digits) {
            digits = Bytes.leadingDigits(Bytes.word(data, at));
        }
        while (digits == Long.BYTES && at < end && data[at] >= '0' && data[at] <= '9') {
            at++;
        }
        if (at == from) {
            throw MALFORMED;
        }
        return at;
    }

    private int skipWord(int at, String word) {
        for (int i = 1; i < word.length(); i++) {
            if (byteAt(at + i) != word.charAt(i)) {
                throw MALFORMED;
            }
        }
        return at + word.length();
    }

    /** Stops at a quote, a backslash, a control character or a byte beyond ASCII, or anywhere past the end. */
    private int skipPlain(int from) {
        int at = from;
        for (; at < end && at <= data.length - Long.BYTES; at += Long.BYTES) {
            long word = Bytes.word(data, at);
            // A subtraction borrows only above a byte that is itself special, so the lowest mark is always right.
            long special =
                    (((word ^ (ONES * '"')) - ONES) | ((word ^ (ONES * '\\')) - ONES) | (word - ONES * ' ') | word)
                            & HIGH_BITS;
            if (special != 0) {
                return at + (Long.numberOfTrailingZeros(special) >>> 3);
            }
        }
        while (at < end && data[at] >= ' ' && data[at] != '"' && data[at] != '\\') {
            at++;
        }
        return at;
    }

    private int skipSpecial(int from) {
        int at = from;
        for (byte b = byteAt(at); b != '"'; b = byteAt(at)) {
            at = skipPlain(b == '\\' ? skipEscape(at) : skipMultibyte(at));
        }
        return at + 1;
    }

    private int skipEscape(int backslash) {
        escaped = true;
        byte kind = byteAt(backslash + 1);
        if (kind == 'u' ? hex(backslash + 2) < 0 : ESCAPES.indexOf(kind) < 0) {
            throw MALFORMED;
        }
        return backslash + (kind == 'u' ? UNICODE_ESCAPE_LENGTH : 2);
    }

    private int skipMultibyte(int at) {
        int length = Utf8.sequenceLength(data, at, end);
        if (length == 0) {
            throw MALFORMED;
        }
        return at + length;
    }

    /** Four hexadecimal digits, or a negative number. */
    private int hex(int at) {
        int value = 0;
        for (int i = 0; i < 4; i++) {
            value = value << 4 | Character.digit(byteAt(at + i) & 0xFF, 16);
        }
        return value;
    }

    private int encode(int codePoint, int at) {
        int following = codePoint < 0x80 ? 0 : codePoint < 0x800 ? 1 : codePoint < 0x10000 ? 2 : 3;
        text[at] = (byte) (following == 0 ? codePoint : (0xFF80 >> following) | (codePoint >> (6 * following)));
        for (int i = 1; i <= following; i++) {
            text[at + i] = (byte) (0x80 | ((codePoint >> (6 * (following - i))) & 0x3F));
        }
        return at + following + 1;
    }
}
