package io.sluice.cli;

import io.sluice.cli.internal.io.Failure;
import io.sluice.cli.internal.io.Stderr;
import io.sluice.client.ConnectionListener;
import io.sluice.client.Message;
import io.sluice.client.SluiceException;
import io.sluice.core.internal.util.Ints;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The receiving end of {@code sub}: prints events, and decides when and how the command ends. */
final class SubscriptionPrinter implements ConnectionListener {
    /** After an event, output waits this long for more, so that a burst is written in large pieces. */
    private static final long FLUSH_DELAY_MILLIS = 2;

    /**
     * @param resumes whether the broker keeps what comes while the connection is down
     * @param acks whether to acknowledge each event once it has been written out
     * @param hasManyFilters whether it subscribes to the filters of a file, one by one
     */
    record Manner(boolean resumes, boolean acks, boolean hasManyFilters) {}

    private final EventWriter out;
    private final Manner manner;
    private final long count;

    /** The filters whose handlers have had the current message. Only the handlers' thread uses it. */
    private final Ints matched = new Ints();

    private final List<Message> unacknowledged = new ArrayList<>();
    private long received;
    private boolean inRedeliveries;
    private long lastEventNanos;
    private boolean started;
    private boolean unflushed;
    private boolean disconnected;
    private boolean ended;
    private boolean finished;

    private @Nullable Failure failure;

    SubscriptionPrinter(EventWriter out, Manner manner, long count) {
        this.out = out;
        this.manner = manner;
        this.count = count;
    }

    synchronized void start() {
        started = true;
        lastEventNanos = System.nanoTime();
        Stderr.line("subscribed");
    }

    void onMatch(int filter, Message message) {
        matched.add(filter);
        if (matched.size == message.subscriptions().size()) {
            matched.sortDistinct(0);
            print(message);
            matched.size = 0;
        }
    }

    @Override
    public synchronized void onDisconnected(SluiceException cause) {
        if ((cause.code() == SluiceException.Code.SLOW_SUBSCRIBER && !manner.resumes()) || !cause.isRetryable()) {
            end(new Failure(Failure.FAILED, "disconnected, so events were missed: " + cause.getMessage()));
        } else if (!ended) {
            disconnected = true;

            Stderr.line("disconnected: " + cause.getMessage() + "; reconnecting");
        }
    }

    @Override
    public synchronized void onReconnected() {

        disconnected = false;
        if (!ended) {
            Stderr.line(
                    manner.acks()
                            ? "reconnected"
                            : manner.resumes()
                                    ? "reconnected; only events that the broker does not keep were missed"
                                    : "reconnected; events published meanwhile were missed");
        }
    }

    @Override
    public void onMissed(long events) {
        Stderr.line("missed " + events + (events == 1 ? " event" : " events") + " by reading too slowly");
    }

    @Override
    public void onHistoryExpired() {
        Stderr.line("part of the history had expired, and was skipped");
    }

    synchronized boolean isConnected() {
        return !disconnected;
    }

    @Override
    public synchronized void onError(Throwable error) {

        end(Failure.of(error));
    }

    /** A replay has reached its end, or has failed to. */
    synchronized void onCompleted(@Nullable Throwable error) {
        end(error == null ? null : Failure.of(error));
    }

    /** Flushes the output whenever events pause, until the command should end or has been idle for that long. */
    synchronized void awaitEndOrSilence(@Nullable Duration idleExit) throws InterruptedException {
        while (!ended) {
            long idleLeft =
                    idleExit == null ? Long.MAX_VALUE : idleExit.toNanos() - (System.nanoTime() - lastEventNanos);
            if (unflushed) {
                // The broker sends no more than a window until it hears back.
                if (!manner.acks()) {
                    wait(FLUSH_DELAY_MILLIS);
                }
                try {
                    flush();
                } catch (Failure e) {
                    finished = true;
                    ended = true;
                    failure = e;
                }
                unflushed = false;
                // Time spent waiting for whoever reads the output is not idle time.
                lastEventNanos = System.nanoTime();
            } else if (idleLeft > 0) {
                TimeUnit.NANOSECONDS.timedWait(this, idleLeft);
            } else {
                return;
            }
        }
    }

    /** Runs the step if events can still come, and says whether any did. */
    boolean receivesMoreDuring(Runnable step) {
        long before;
        synchronized (this) {
            if (ended || disconnected) {
                return false;
            }
            before = received;
        }
        step.run();
        synchronized (this) {
            return received > before;
        }
    }

    /** Prints what is due at the end, once, and returns the exit status. */
    synchronized int finish() {
        ended = true;
        if (!finished) {
            finished = true;
            out.finish();
            flush();
        }
        if (failure != null) {
            throw failure;
        }
        return 0;
    }

    private synchronized void print(Message message) {
        // Until every filter of a file is confirmed, an event would be shown with only some of its matches.
        if (ended || (manner.hasManyFilters() && !started)) {
            return;
        }
        try {
            out.write(++received, message, matched);
        } catch (Failure e) {
            // At once, so that no later event is printed or acknowledged.
            end(e);
            return;
        }
        if (manner.acks()) {
            unacknowledged.add(message);
        }
        if (message.isRedelivered() && !inRedeliveries) {
            Stderr.line("redelivering from offset " + message.offset());
        }
        inRedeliveries = message.isRedelivered();
        ended = received == count;
        if (ended || !unflushed) {
            unflushed = true;
            notifyAll();
        }
    }

    private void flush() {
        out.flush();
        unacknowledged.forEach(Message::ack);
        unacknowledged.clear();
    }

    private void end(@Nullable Failure cause) {
        if (!ended) {
            failure = cause;
            ended = true;
            notifyAll();
        }
    }
}
