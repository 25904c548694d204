package io.sluice.core;

/** A filter that cannot be right. The message holds the column, the cause, the likely fix and an excerpt with a caret. */
public final class FilterSyntaxException extends IllegalArgumentException {
    private static final long serialVersionUID = 1L;
    private static final int EXCERPT_RADIUS = 50;

    private final int column;
    private final String reason;
    private final String excerpt;

    /** Reports a fault at the {@code char} with index {@code offset} in the filter's text. */
    public FilterSyntaxException(String filter, int offset, String reason) {
        this.column = filter.codePointCount(0, offset) + 1;
        this.reason = printable(reason);
        this.excerpt = excerpt(filter, offset, column);
    }

    /** Where the fault is, in code points from the start of the filter, counted from 1. */
    public int column() {
        return column;
    }

    /** The cause and the likely fix, on one line. */
    public String reason() {
        return reason;
    }

    /** Two lines: the filter around the fault, and a caret under it. */
    public String excerpt() {
        return excerpt;
    }

    @Override
    public String getMessage() {
        return "column " + column + ": " + reason + "\n" + excerpt;
    }

    private static String excerpt(String filter, int offset, int column) {
        int from = filter.offsetByCodePoints(offset, -Math.min(EXCERPT_RADIUS, column - 1));
        int to = filter.offsetByCodePoints(
                offset, Math.min(EXCERPT_RADIUS, filter.codePointCount(offset, filter.length())));
        String before = (from > 0 ? "  ..." : "  ") + filter.substring(from, offset);
        String line = before + filter.substring(offset, to) + (to < filter.length() ? "..." : "");
        return printable(line) + "\n" + " ".repeat(before.codePointCount(0, before.length())) + "^";
    }

    /** Control characters would shift the caret, or drive the terminal that shows it. */
    private static String printable(String text) {
        return text.replaceAll("\\p{Cc}", " ");
    }
}
