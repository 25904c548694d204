package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.routing.StoreTask;
import io.sluice.client.SluiceException;
import org.jspecify.annotations.Nullable;

/** Sends a new subscription stored events that it does not consume: a replay, or retained messages.  As a task, it marks where the live events begin. */
public abstract class StoreReader implements StoreTask, DeliveryScheduler.Sender {
    final FilteredReader reader;
    final Runnable wake;

    private final DeliveryScheduler scheduler;
    private Runnable whenFinished = () -> {};
    private boolean isStopped;
    private boolean isPaused;

    StoreReader(FilteredReader reader, DeliveryScheduler scheduler) {
        this.reader = reader;
        this.scheduler = scheduler;
        this.wake = scheduler.wakerOf(this);
    }

    /** For the store's thread, once the subscription's confirmation is in the outbox. */
    public void start() {
        scheduler.wake(this);
    }

    /** Before the store's thread is given it. The step runs on that thread, when it has finished, failed or been stopped. */
    public final void whenFinished(Runnable step) {
        whenFinished = step;
    }

    /** For the store's thread. */
    public final void stop() {
        if (!isStopped) {
            isStopped = true;
            reader.stopWaiting(wake);
            whenFinished.run();
        }
    }

    /** For any thread. Whether it has ended its subscription, because an event was beyond the limits of matching. */
    public final boolean hasFailed() {
        return reader.hasFailed();
    }

    @Override
    public final boolean startsReader() {
        return true;
    }

    @Override
    public void complete(@Nullable SluiceException failure) {}

    @Override
    public final boolean send() {
        if (isStopped || (!hasFailed() && !reader.isReady(wake))) {
            return false;
        }
        isPaused = false;
        if (hasFailed() || !sendPage()) {
            stop();
        }
        return !isStopped && !isPaused;
    }

    /** Has the next page sent a little later, and not at once. */
    final void pause() {
        isPaused = true;
        scheduler.wakeLater(this);
    }

    /** Returns false once it has sent everything. */
    abstract boolean sendPage();
}
