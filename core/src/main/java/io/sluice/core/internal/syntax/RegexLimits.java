package io.sluice.core.internal.syntax;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Refuses the regular expressions on which RE2/J, which has no limits of its own, would run out of memory or never end. */
final class RegexLimits {
    /** Characters, with counted repeats written out. RE2/J's stack use grows with this size. */
    private static final int MAX_SIZE = 4096;

    /** Nine old Cyrillic letters, newer than RE2/J's tables. Its search for their other cases loops for ever. */
    private static final int FIRST_UNFOLDABLE = 0x1C80;

    private static final int LAST_UNFOLDABLE = 0x1C88;

    private static final Pattern REPEAT = Pattern.compile("\\{([0-9]{1,9})(?:,([0-9]{1,9})?)?}");
    private static final Pattern NO_ATOM = Pattern.compile("\\\\Q\\\\E|\\(\\?[imsU-]*+\\)");
    private static final Pattern IGNORE_CASE = Pattern.compile("\\(\\?[imsU]{0,100}i|\\(\\?[imsU]{100}");
    private static final Pattern HEX_ESCAPE = Pattern.compile("\\\\x\\{0*([0-9a-fA-F]{1,6})}");

    private RegexLimits() {}

    /** Returns the size, or throws {@link IllegalArgumentException} with the cause. */
    static int check(String source) {
        boolean ignoresCase = IGNORE_CASE.matcher(source).find();
        Matcher noAtom = NO_ATOM.matcher(source);
        Deque<Long> groupStarts = new ArrayDeque<>();
        long size = 0;
        long lastAtom = 0;
        for (int at = 0; at < source.length(); ) {
            char c = source.charAt(at);
            int next = Math.min(source.length(), tokenEnd(source, at));
            Matcher repeat = c == '{' ? REPEAT.matcher(source).region(at, source.length()) : null;
            if (repeat != null && repeat.lookingAt()) {
                long times = Math.max(1, Long.parseLong(repeat.group(repeat.group(2) == null ? 1 : 2)));
                size += lastAtom * (times - 1);
                lastAtom *= times;
                next = repeat.end();
            } else if (noAtom.region(at, source.length()).lookingAt()) {
                // A repeat after one of these applies to the atom before it.
                size++;
                next = noAtom.end();
            } else {
                if (c == '(') {
                    groupStarts.push(size);
                }
                size += source.startsWith("\\Q", at) ? next - at : 1 + (next - at) / 16;
                lastAtom = c == ')' && !groupStarts.isEmpty()
                        ? size - groupStarts.pop()
                        : "*+?".indexOf(c) >= 0 ? lastAtom + 1 : 1;
            }
            if (size > MAX_SIZE) {
                throw new IllegalArgumentException(
                        "the regular expression, with its repeats written out, is longer than the limit of " + MAX_SIZE
                                + " characters");
            }
            if (groupStarts.size() > Parser.MAX_DEPTH) {
                throw new IllegalArgumentException(
                        "the regular expression nests deeper than the limit of " + Parser.MAX_DEPTH + " levels");
            }
            if (ignoresCase && namesUnfoldable(source.substring(at, next))) {
                throw new IllegalArgumentException(
                        "(?i) cannot be used with the letters U+1C80 to U+1C88, or a range that holds them; use LOWER");
            }
            at = next;
        }
        return (int) size;
    }

    private static boolean namesUnfoldable(String token) {
        // Only the order against the nine letters matters, so whatever is above them may stand as one character.
        String plain = HEX_ESCAPE
                .matcher(token)
                .replaceAll(escape -> {
                    int c = Integer.parseInt(escape.group(1), 16);
                    return c < FIRST_UNFOLDABLE ? "a" : Character.toString(Math.min(c, LAST_UNFOLDABLE + 1));
                })
                .replace("-\\", "-");
        for (int i = 0; i < plain.length(); i++) {
            boolean endsRange = token.charAt(0) == '[' && i > 2 && plain.charAt(i - 1) == '-';
            if (plain.charAt(i) >= FIRST_UNFOLDABLE && plain.charAt(endsRange ? i - 2 : i) <= LAST_UNFOLDABLE) {
                return true;
            }
        }
        return false;
    }

    /** Steps over an escape, a quoted run or a class, whose brackets are plain characters. */
    private static int tokenEnd(String source, int at) {
        if (source.startsWith("\\Q", at)) {
            int end = source.indexOf("\\E", at);
            return end < 0 ? source.length() : end + 2;
        }
        if (source.startsWith("\\x{", at) && source.indexOf('}', at) > 0) {
            return source.indexOf('}', at) + 1;
        }
        if (source.charAt(at) != '[') {
            return at + (source.charAt(at) == '\\' ? 2 : 1);
        }
        int first = source.startsWith("[^", at) ? at + 2 : at + 1;
        int end = first;
        while (end < source.length() && (end == first || source.charAt(end) != ']') && end - at <= 16 * MAX_SIZE) {
            int named = source.startsWith("[:", end) ? source.indexOf(":]", end) : -1;
            end = named >= 0 ? named + 2 : end + (source.charAt(end) == '\\' ? 2 : 1);
        }
        return end + 1;
    }
}
