package io.sluice.cli.internal.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;

/** A stream whose start can be looked at before it is read. */
final class Lookahead extends FilterInputStream {
    static final int MAX_BYTES = 64 << 10;

    private String head = "";
    private int taken;
    private boolean isComplete;

    Lookahead(InputStream in) {
        super(in);
    }

    /** What has been seen so far, a byte to a char. */
    String head() {
        return head.substring(taken);
    }

    /** Whether the head is the whole stream, or as long as it can be. */
    boolean isComplete() {
        return isComplete;
    }

    /** Waits for more of the stream, unless the head is complete. Says whether it has changed. */
    boolean lookFurther() throws IOException {
        if (isComplete) {
            return false;
        }
        byte[] buffer = new byte[MAX_BYTES - head.length()];
        int read = in.read(buffer, 0, buffer.length);
        head += new String(buffer, 0, Math.max(0, read), ISO_8859_1);
        isComplete = read < 0 || head.length() == MAX_BYTES;
        return true;
    }

    /** The head, once it has enough for any magic number, or a whole line. */
    String start() throws IOException {
        while (head.length() < 4 && !head.endsWith("\n") && lookFurther()) {
            // The head has grown.
        }
        return head;
    }

    void skipIfFirst(String mark) throws IOException {
        taken = start().startsWith(mark) ? mark.length() : 0;
    }

    @Override
    public int read() throws IOException {
        return taken < head.length() ? head.charAt(taken++) : in.read();
    }

    @Override
    public int read(byte[] buffer, int at, int length) throws IOException {
        if (taken == head.length()) {
            return in.read(buffer, at, length);
        }
        int count = Math.min(length, head.length() - taken);
        System.arraycopy(head.substring(taken, taken + count).getBytes(ISO_8859_1), 0, buffer, at, count);
        taken += count;
        return count;
    }

    /** Never 0, or JDK 17's GZIPInputStream would take a pause between two members for the end. */
    @Override
    public int available() {
        return 1;
    }
}
