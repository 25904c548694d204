package io.sluice.broker.internal.simulation;

import java.util.logging.Level;
import java.util.logging.Logger;

/** Turns the broker's log off until it is closed. */
final class QuietLog implements AutoCloseable {
    /** Held here, because a logger that nobody refers to forgets its level. */
    private static final Logger BROKER_LOG = Logger.getLogger("io.sluice.broker");

    private final Level level = BROKER_LOG.getLevel();

    QuietLog() {
        BROKER_LOG.setLevel(Level.OFF);
    }

    @Override
    public void close() {
        BROKER_LOG.setLevel(level);
    }
}
