package io.sluice.cli.internal.io;

import java.util.logging.Handler;
import java.util.logging.LogManager;
import java.util.logging.Logger;

/** Keeps logging during a shutdown. Java's own closes its handlers as that begins, and a stopping broker has things to say. */
public final class LastingLogManager extends LogManager {
    /** Java opens its handlers for the first message, but not once a shutdown has begun. */
    public static void openHandlers() {
        Handler[] unused = Logger.getLogger("").getHandlers();
    }

    @Override
    public void reset() {}
}
