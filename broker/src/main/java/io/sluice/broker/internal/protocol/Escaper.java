package io.sluice.broker.internal.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.function.IntPredicate;
import java.util.function.UnaryOperator;

/** How a protocol rewrites text that it cannot carry as it is. */
public final class Escaper {
    /** No escaper makes more than this many bytes of one. */
    static final int MAX_EXPANSION = 8;

    private final boolean[] isSpecial = new boolean[128];
    private final UnaryOperator<String> rewrite;

    /**
     * @param isSpecial picks the ASCII characters that {@code rewrite} may change
     * @param rewrite is given a long text in pieces, which never split a character or a CR LF
     */
    public Escaper(IntPredicate isSpecial, UnaryOperator<String> rewrite) {
        this.rewrite = rewrite;
        for (int c = 0; c < this.isSpecial.length; c++) {
            this.isSpecial[c] = isSpecial.test(c);
        }
    }

    public String escape(String text) {
        return rewrite.apply(text);
    }

    /** For text that is written in this way within something that {@code outer} escapes. */
    Escaper within(Escaper outer) {
        return new Escaper(c -> isSpecial[c] || outer.isSpecial[c], text -> outer.escape(escape(text)));
    }

    /** The end of the bytes from {@code from} on that need no rewriting. */
    int endOfPlain(byte[] bytes, int from, int to) {
        int at = from;
        while (at < to && bytes[at] >= 0 && !isSpecial[bytes[at]]) {
            at++;
        }
        return at;
    }

    /** Bytes that are not UTF-8 become U+FFFD. */
    byte[] escape(byte[] bytes, int from, int to) {
        return escape(new String(bytes, from, to - from, UTF_8)).getBytes(UTF_8);
    }

    /** The first place from {@code wanted} on where a text that ends at {@code end} may be cut. */
    static int boundary(byte[] bytes, int wanted, int end) {
        int at = wanted;
        // A character has at most three continuation bytes.
        while (at < Math.min(end, wanted + 3) && (bytes[at] & 0xC0) == 0x80) {
            at++;
        }
        return at < end && bytes[at - 1] == '\r' && bytes[at] == '\n' ? at + 1 : at;
    }
}
