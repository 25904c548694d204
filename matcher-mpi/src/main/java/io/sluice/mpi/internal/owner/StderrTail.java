package io.sluice.mpi.internal.owner;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.regex.Pattern;

/** The end of what {@code mpirun} wrote to standard error, without its boilerplate, as one line. */
final class StderrTail {
    private static final int MAX_CHARS = 600;
    private static final Pattern BOILERPLATE = Pattern.compile(
            "-*|WARNING: Using incubator.*|(NOTE: )?Picked up .*|Primary job .*|.*ORTE_ERROR_LOG.*|a non-zero exit code\\. Per user-direction.*");

    private final Deque<String> lines = new ArrayDeque<>();
    private int chars;

    synchronized void add(String line) {
        String text = line.strip().replaceAll("\\s+", " ").replaceAll("\\p{Cntrl}", "?");
        // Every rank may say the same.
        if (!BOILERPLATE.matcher(text).matches() && !lines.contains(text)) {
            lines.add(text.substring(0, Math.min(text.length(), MAX_CHARS)));
            chars += lines.getLast().length();
            while (chars > 4 * MAX_CHARS) {
                chars -= lines.remove().length();
            }
        }
    }

    /** The first of the lines that were kept: Open MPI gives the cause first, and then advice. */
    @Override
    public synchronized String toString() {
        String text = String.join(" ", lines);
        return text.length() <= MAX_CHARS ? text : text.substring(0, MAX_CHARS) + "...";
    }
}
