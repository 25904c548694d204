package io.sluice.broker.internal.runtime;

/** The broker's log. */
public final class Log {
    private static final System.Logger LOGGER = System.getLogger("io.sluice.broker");
    private static final int MAX_QUOTED_CHARACTERS = 500;

    private Log() {}

    public static void info(String line) {
        LOGGER.log(System.Logger.Level.INFO, "{0}", line);
    }

    public static void warn(String line) {
        LOGGER.log(System.Logger.Level.WARNING, "{0}", line);
    }

    /** Cuts text that came from a client down to one short line, so that it cannot forge entries of the log. */
    public static String oneLine(String text) {
        return text.substring(0, Math.min(text.length(), MAX_QUOTED_CHARACTERS))
                .replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}]", " ");
    }
}
