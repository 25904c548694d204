package io.sluice.broker.internal.bridge;

import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.runtime.Failures;
import io.sluice.broker.internal.runtime.Log;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import java.time.Duration;
import java.util.OptionalLong;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One bridge at work, on a thread of its own. After any failure it opens both ends again. */
final class Bridge {
    private static final long FIRST_PAUSE_MILLIS = 100;
    private static final long LONGEST_PAUSE_MILLIS = 5000;
    private static final long STEP_MILLIS = 50;
    private static final long LAG_NANOS = TimeUnit.SECONDS.toNanos(1);

    final String name;
    final BridgeSpec spec;

    private final LocalEndpoint local;
    private final Supplier<Endpoint> remoteMaker;
    private final Clock clock;
    private final Thread thread = new Thread(this::run, "sluice-bridge");
    private final Semaphore wakeUps = new Semaphore(0);
    private final LongAdder forwarded = new LongAdder();
    private final LongAdder looped = new LongAdder();
    private final LongAdder deadLetters = new LongAdder();

    private @Nullable Endpoint remote;
    private long pauseMillis = FIRST_PAUSE_MILLIS;
    private volatile BridgeInfo.State state = BridgeInfo.State.CONNECTING;
    private volatile @Nullable Long lag;
    private volatile String lastError = "";
    private volatile boolean isStopping;

    /** Whether it has events that an interrupt could leave written and not acknowledged. Guarded by this. */
    private boolean isBusy;

    Bridge(
            String name,
            BridgeSpec spec,
            Function<LongConsumer, LocalEndpoint> localMaker,
            Supplier<Endpoint> remoteMaker,
            Clock clock) {
        this.name = name;
        this.spec = spec;
        this.local = localMaker.apply(deadLetters::add);
        this.remoteMaker = remoteMaker;
        this.clock = clock;
    }

    static void checkDiffer(String self, String other) {
        if (self.equals(other)) {
            throw new SluiceException(Code.BAD_REQUEST, false, "that is this broker, or one restored from its backup");
        }
    }

    /** Opens both ends once, which makes the source keep events from now on. Only before {@link #start}. */
    void prepare(String self) {
        forget();
        try (Endpoint.Sink sink = openSink()) {
            if (!spec.isPull()) {
                checkDiffer(self, sink.id());
            }
            try (Endpoint.Source source = from().openSource(sink)) {
                lag = source.lag();
            }
        }
    }

    void start() {
        thread.setDaemon(true);
        thread.start();
    }

    /** Only while it is not running. */
    void forget() {
        local.forget();
        remote().forget();
    }

    BridgeInfo info() {
        return new BridgeInfo(name, spec, state, forwarded.sum(), looped.sum(), deadLetters.sum(), lag, lastError);
    }

    /** Lets a write that is under way end. */
    synchronized void beginToStop() {
        isStopping = true;
        wakeUps.release();
        if (!isBusy) {
            thread.interrupt();
        }
    }

    void awaitStop(Duration grace) throws InterruptedException {
        TimeUnit.NANOSECONDS.timedJoin(thread, grace.toNanos());
        thread.interrupt();
        thread.join(LONGEST_PAUSE_MILLIS);
    }

    String describe(Throwable failure) {
        Throwable cause = Failures.unwrap(failure);
        return Log.oneLine(spec.withoutSecrets(
                cause instanceof SluiceException ? String.valueOf(cause.getMessage()) : cause.toString()));
    }

    private void run() {
        try {
            while (!isStopping) {
                try (Endpoint.Sink sink = openSink();
                        Endpoint.Source source = from().openSource(sink)) {
                    pump(source, sink);
                } catch (RuntimeException | LinkageError e) {
                    if (!isStopping) {
                        onFailure(e);
                    }
                }
            }
        } catch (InterruptedException e) {
            // It has been told to stop.
        }
    }

    private void pump(Endpoint.Source source, Endpoint.Sink sink) throws InterruptedException {
        Pump pump = new Pump(source, sink, forwarded::add, looped::add, wakeUps::release, clock);
        long lagAt = clock.nanoTime() - LAG_NANOS;
        while (!isStopping || pump.isWriting()) {
            boolean wasIdle = pump.isIdle();
            boolean hasMoved = !isStopping && pump.read();
            setBusy(!pump.isIdle());
            hasMoved |= pump.write(isStopping);
            if (!isStopping && (clock.nanoTime() - lagAt >= LAG_NANOS)) {
                lag = source.lag();
                lagAt = clock.nanoTime();
            }
            String obstacle = pump.obstacle();
            if (obstacle != null) {
                report(BridgeInfo.State.PAUSED, obstacle);
            } else if (!pump.isWriting() || state != BridgeInfo.State.FAILING) {
                state = BridgeInfo.State.RUNNING;
                pauseMillis = FIRST_PAUSE_MILLIS;
            }
            if (!hasMoved && !wasIdle && wakeUps.tryAcquire(STEP_MILLIS, TimeUnit.MILLISECONDS)) {
                wakeUps.drainPermits();
            }
        }
        // The source has its last acknowledgement to pass on.
        boolean unused = Thread.interrupted();
    }

    private synchronized void setBusy(boolean busy) {
        isBusy = busy;
    }

    private void onFailure(Throwable failure) throws InterruptedException {
        setBusy(false);
        report(BridgeInfo.State.FAILING, describe(failure));
        try {
            OptionalLong waiting = spec.isPull() ? OptionalLong.empty() : local.depth();
            lag = waiting.isPresent() ? waiting.getAsLong() : null;
        } catch (SluiceException e) {
            lag = null;
        }
        Thread.sleep(pauseMillis);
        pauseMillis = Math.min(LONGEST_PAUSE_MILLIS, 2 * pauseMillis);
    }

    private void report(BridgeInfo.State now, String error) {
        if (state != now && !error.equals(lastError)) {
            Log.warn("the events of the bridge '" + name + "' wait: " + Log.oneLine(error));
        }
        lastError = error;
        state = now;
    }

    private Endpoint.Sink openSink() {
        return (spec.isPull() ? local : remote()).openSink(local::addDeadLetter);
    }

    private Endpoint from() {
        return spec.isPull() ? remote() : local;
    }

    /** Making it can fail, as when a certificate's file is missing, and is then tried again. */
    private Endpoint remote() {
        remote = remote != null ? remote : remoteMaker.get();
        return remote;
    }
}
