package io.sluice.cli.internal.io;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintStream;

/** Messages for people, in UTF-8. */
public final class Stderr {
    private static final PrintStream STREAM = new PrintStream(new FileOutputStream(FileDescriptor.err), true, UTF_8);
    private static boolean progressShown;

    private Stderr() {}

    public static void error(String message) {
        line("sluice: " + message);
    }

    public static void warning(String message) {
        line("sluice: warning: " + message);
    }

    public static synchronized void line(String text) {
        clearProgress();
        STREAM.print(printable(text) + "\n");
    }

    /** Users' text can hold control characters, which would drive the terminal. */
    public static String printable(String text) {
        return text.replaceAll("[\\p{Cc}&&[^\\n]]", "?");
    }

    static synchronized void progress(String bar) {
        progressShown = true;
        STREAM.print("\r" + bar);
    }

    static synchronized void clearProgress() {
        if (progressShown) {
            progressShown = false;
            STREAM.print("\r\033[K");
        }
    }
}
