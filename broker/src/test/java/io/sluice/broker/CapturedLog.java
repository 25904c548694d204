package io.sluice.broker;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;

/** The lines that brokers log until it is closed. */
final class CapturedLog extends Handler implements AutoCloseable {
    final List<String> lines = new CopyOnWriteArrayList<>();

    private final Logger logger = Logger.getLogger("io.sluice.broker");

    CapturedLog() {
        logger.setLevel(Level.INFO);
        logger.addHandler(this);
    }

    @Override
    public void publish(LogRecord record) {
        lines.add(String.valueOf(record.getParameters()[0]));
    }

    @Override
    public void flush() {}

    @Override
    public void close() {
        logger.removeHandler(this);
        logger.setLevel(null);
    }
}
