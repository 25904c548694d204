package io.sluice.core.internal.syntax;

import static java.util.stream.Collectors.joining;

import io.sluice.core.internal.value.Texts;
import java.util.Arrays;
import java.util.Locale;

/**
 * One word or sign of a filter.
 *
 * @param text the content, without quotes
 * @param offset the index of its first {@code char} in the filter
 * @param hash of the sign, or of the word as a keyword. The parser asks many things of each token, and this answers most.
 */
public record Token(Kind kind, String text, int offset, int hash) {
    Token(Kind kind, String text, int offset) {
        this(kind, text, offset, kind == Kind.SYMBOL ? text.hashCode() : kind == Kind.WORD ? hashInUpperCase(text) : 0);
    }

    public enum Kind {
        WORD,
        QUOTED_NAME,
        TEXT,
        NUMBER,
        SYMBOL,
        END
    }

    private static final String[] RESERVED = {
        "NULL", "TRUE", "FALSE", "NOT", "AND", "OR", "BETWEEN", "LIKE", "IN", "IS", "ESCAPE"
    };

    private static final String RESERVED_INITIALS =
            Arrays.stream(RESERVED).map(word -> word.substring(0, 1)).collect(joining());

    /** Whether this is the given sign or, in any case, the given word. */
    public boolean is(String wordOrSymbol) {
        return hash == wordOrSymbol.hashCode() && isSpelt(wordOrSymbol);
    }

    /** The text in upper case if it is ASCII, as every keyword is. */
    public String keyword() {
        return text.chars().allMatch(c -> c < 0x80) ? text.toUpperCase(Locale.ROOT) : text;
    }

    static boolean isReserved(String word) {
        if (RESERVED_INITIALS.indexOf(word.charAt(0) & ~0x20) < 0) {
            return false;
        }
        for (String reserved : RESERVED) {
            if (isKeyword(word, reserved)) {
                return true;
            }
        }
        return false;
    }

    boolean mayEndValue() {
        return switch (kind) {
            case SYMBOL -> is(")") || is("]");
            case WORD -> !isReserved(text) || is("NULL") || is("TRUE") || is("FALSE");
            default -> true;
        };
    }

    /** For use in a message. */
    public String describe() {
        return switch (kind) {
            case END -> "the end of the filter";
            case QUOTED_NAME -> '"' + Texts.abbreviate(text, 30) + '"';
            default -> "'" + Texts.abbreviate(text, 30) + "'";
        };
    }

    private boolean isSpelt(String wordOrSymbol) {
        return kind == Kind.SYMBOL ? text.equals(wordOrSymbol) : kind == Kind.WORD && isKeyword(text, wordOrSymbol);
    }

    private static int hashInUpperCase(String word) {
        int hash = 0;
        for (int i = 0; i < word.length(); i++) {
            char c = word.charAt(i);
            hash = 31 * hash + (c >= 'a' && c <= 'z' ? c - 'a' + 'A' : c);
        }
        return hash;
    }

    /** Ignores the case of ASCII letters only: a name spelt with a dotless i is not IN. */
    private static boolean isKeyword(String word, String keyword) {
        if (word.length() != keyword.length()) {
            return false;
        }
        for (int i = 0; i < word.length(); i++) {
            char c = word.charAt(i);
            if ((c >= 'a' && c <= 'z' ? c - 'a' + 'A' : c) != keyword.charAt(i)) {
                return false;
            }
        }
        return true;
    }
}
