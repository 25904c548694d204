package io.sluice.core.internal.value;

import java.util.Locale;

/**
 * Changes the case of a text in time linear in its length. The JDK copies its whole result for each letter that becomes
 * two, and looks through a whole word for each sigma, so it is given a long text in pieces.
 */
public final class Cases {
    private static final int PIECE = 256;

    /** How far around a piece the JDK may look to tell whether a sigma ends its word. */
    private static final int CONTEXT = 32;

    private Cases() {}

    public static String lower(String original) {
        if (original.length() <= PIECE || Texts.isLatin1(original)) {
            return original.toLowerCase(Locale.ROOT);
        }
        // The only letter whose lower case is longer. Without it, positions are the same before and after.
        String text = original.replace("\u0130", "i\u0307");
        StringBuilder lower = new StringBuilder(text.length());
        for (int from = 0; from < text.length(); from += PIECE) {
            int to = Math.min(text.length(), from + PIECE);
            int start = Math.max(0, from - CONTEXT);
            String window = text.substring(start, Math.min(text.length(), to + CONTEXT));
            lower.append(window.toLowerCase(Locale.ROOT), from - start, to - start);
        }
        return lower.toString();
    }

    public static String upper(String text) {
        if (text.length() <= PIECE) {
            return text.toUpperCase(Locale.ROOT);
        }
        StringBuilder upper = new StringBuilder(text.length());
        for (int from = 0, to; from < text.length(); from = to) {
            to = Math.min(text.length(), from + PIECE);
            to += to < text.length() && Character.isLowSurrogate(text.charAt(to)) ? 1 : 0;
            upper.append(text.substring(from, to).toUpperCase(Locale.ROOT));
        }
        return upper.toString();
    }
}
