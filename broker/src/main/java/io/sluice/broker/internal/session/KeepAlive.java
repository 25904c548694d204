package io.sluice.broker.internal.session;

import io.netty.channel.Channel;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Sends a connection's heart-beats, and notices when the client has gone silent. It belongs to the channel's thread. */
final class KeepAlive {
    private final Channel channel;
    private @Nullable Future<?> timer;
    private boolean hasHeard;
    private long silentIntervals;

    KeepAlive(Channel channel) {
        this.channel = channel;
    }

    /** Runs {@code beat} at each interval, or {@code onSilence} after that many intervals without input. */
    void start(long intervalMillis, long maxSilentIntervals, Runnable beat, Runnable onSilence) {
        stop();
        silentIntervals = 0;
        Runnable tick = () -> {
            // While the broker is not reading, silence proves nothing.
            silentIntervals = hasHeard || !channel.config().isAutoRead() ? 0 : silentIntervals + 1;
            hasHeard = false;
            (silentIntervals >= maxSilentIntervals ? onSilence : beat).run();
        };
        timer = channel.eventLoop().scheduleWithFixedDelay(tick, intervalMillis, intervalMillis, TimeUnit.MILLISECONDS);
    }

    void onInput() {
        hasHeard = true;
    }

    void stop() {
        if (timer != null) {
            timer.cancel(false);
        }
    }
}
