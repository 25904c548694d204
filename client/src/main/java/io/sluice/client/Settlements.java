package io.sluice.client;

import io.sluice.client.internal.FrameWriter;
import io.sluice.client.internal.Wire;
import org.jspecify.annotations.Nullable;

/** Acknowledgements that have not been sent. They go ahead of everything else, so that a held publish cannot delay them. */
final class Settlements {
    /** With at most 15 bytes each, these fit the smallest frame limit that a broker can have. */
    private static final int PER_FRAME = 64;

    private final Runnable wakeSender;
    private FrameWriter frames = new FrameWriter();
    private int count;
    private volatile boolean wasUsed;

    Settlements(Runnable wakeSender) {
        this.wakeSender = wakeSender;
    }

    synchronized void add(int id, long offset, int outcome) {
        if (count % PER_FRAME == 0) {
            frames.begin(Wire.SETTLE);
        }
        frames.varint(id).varint(offset).varint(outcome).end();
        if (count++ == 0) {
            wasUsed = true;
            wakeSender.run();
        }
    }

    boolean wasUsed() {
        return wasUsed;
    }

    /** Null if there are none. */
    synchronized @Nullable FrameWriter take() {
        if (count == 0) {
            return null;
        }
        FrameWriter taken = frames;
        frames = new FrameWriter();
        count = 0;
        return taken;
    }
}
