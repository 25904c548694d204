package io.sluice.cli.io;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;

/** Feeds the CSV parser, and keeps what it fed, since the parser does not give a row's original text. */
final class OriginalLines extends Reader {
    private final InputStream in;
    private final Runnable beforeReading;
    private final StringBuilder kept = new StringBuilder();
    private final byte[] bytes = new byte[64 << 10];

    /** Where {@link #line} starts in {@link #kept}. */
    private int at;

    private long line = 1;
    private boolean afterCarriageReturn;

    /** {@code beforeReading} runs whenever the next step may be a wait for input. */
    OriginalLines(InputStream in, Runnable beforeReading) {
        this.in = in;
        this.beforeReading = beforeReading;
    }

    /** A line ends with CR, LF or CR LF. */
    static int countLineBreaks(String text) {
        int breaks = 0;
        for (int i = 0; i < text.length(); i++) {
            if (text.charAt(i) == '\r' || (text.charAt(i) == '\n' && (i == 0 || text.charAt(i - 1) != '\r'))) {
                breaks++;
            }
        }
        return breaks;
    }

    /** Returns lines that the parser has been through, without the last line end, and forgets those before them. */
    String take(long firstLine, int count) {
        while (line < firstLine) {
            skipLine();
        }
        skipLineFeed();
        int start = at;
        int end = at;
        for (int i = 0; i < count; i++) {
            end = skipLine();
        }
        return kept.substring(start, end);
    }

    @Override
    public int read(char[] chars, int from, int length) throws IOException {
        beforeReading.run();
        int read = in.read(bytes, 0, Math.min(length, bytes.length));
        if (read > 0) {
            String text = new String(bytes, 0, read, ISO_8859_1);
            text.getChars(0, read, chars, from);
            kept.delete(0, at).append(text);
            at = 0;
        }
        return read;
    }

    @Override
    public void close() {}

    /** Returns where the line's text ends. */
    private int skipLine() {
        skipLineFeed();
        int end = at;
        while (end < kept.length() && kept.charAt(end) != '\n' && kept.charAt(end) != '\r') {
            end++;
        }
        afterCarriageReturn = end < kept.length() && kept.charAt(end) == '\r';
        at = Math.min(kept.length(), end + 1);
        line++;
        return end;
    }

    /** The LF of a CR LF may come only with a later read. */
    private void skipLineFeed() {
        if (afterCarriageReturn && at < kept.length() && kept.charAt(at) == '\n') {
            at++;
        }
        afterCarriageReturn = false;
    }
}
