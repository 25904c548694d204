package io.sluice.bench.internal;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.sluice.client.Message;
import io.sluice.client.SluiceClient;
import io.sluice.client.SubscribeOptions;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/**
 * One round of the fairness suite, on a broker of its own. The broker is killed at the end, so that a round never waits
 * for a costly client's work, and leaves none behind. Every wait has a limit.
 */
final class FairnessRound {
    /** A broker that keeps the quiet publisher waiting this long has stalled. */
    private static final Duration STALL = Duration.ofSeconds(4);

    private static final Duration MAX_PREPARATION = Duration.ofSeconds(30);

    /** A round is stretched to at most this many times its length, for the costly client to finish its first step. */
    private static final int MAX_STRETCH = 3;

    /** A broker that has failed takes a while to end. */
    private static final Duration DYING = Duration.ofSeconds(1);

    private static final long INTERVAL_NANOS = 2_000_000;
    private static final int MAX_SHOWN_CHARACTERS = 100;
    private static final Message QUIET_EVENT = Message.of("quiet", "{}");

    /**
     * What a round found.
     *
     * @param nanos the quiet publisher's waits
     * @param failure why the quiet publisher did not get to the end, or null
     * @param costly how the costly client fared
     */
    record Result(Histogram nanos, @Nullable String failure, String costly) {}

    private final ChildProcess broker;
    private final ClientGroup clients;
    private final Duration length;
    private final Histogram nanos = new Histogram(3);
    private final AtomicInteger steps = new AtomicInteger();
    private final AtomicInteger refusedSteps = new AtomicInteger();
    private @Nullable Future<?> costlyLoop;

    private FairnessRound(ChildProcess broker, ClientGroup clients, Duration length) {
        this.broker = broker;
        this.clients = clients;
        this.length = length;
    }

    /** With no costly client, the quiet publisher is alone. */
    static Result run(SluiceBroker build, @Nullable CostlyClient costly, boolean isStored, Duration length)
            throws IOException, InterruptedException {
        try (ScratchFolder folder = ScratchFolder.create()) {
            List<String> options = new ArrayList<>(costly == null ? List.of() : costly.options());
            options.addAll(List.of("--data", folder.path().toString()));
            SluiceBroker.Connections started =
                    build.withHeap(costly == null ? "1g" : costly.heap()).start(options);
            // The broker is closed first, since clients would wait for a stalled one.
            try (ClientGroup clients = new ClientGroup(started.address());
                    started) {
                return new FairnessRound(started.process(), clients, length).run(costly, isStored);
            }
        }
    }

    private Result run(@Nullable CostlyClient costly, boolean isStored) throws InterruptedException {
        String failure = null;
        try {
            SluiceClient quiet = prepare(() -> warmQuietPublisher(isStored));
            if (costly != null) {
                CostlyClient.Step step = prepare(() -> costly.preparation().prepare(clients));
                costlyLoop = Daemon.submit("costly-client", () -> repeat(step));
            }
            measure(quiet);
        } catch (TimeoutException e) {
            failure = broker.endsWithin(DYING) ? death() : "stalled: " + e.getMessage();
        } catch (ExecutionException | RuntimeException e) {
            failure = broker.endsWithin(DYING) ? death() : "failed: " + describe(e);
        }
        return new Result(nanos, failure, costlyOutcome());
    }

    private SluiceClient warmQuietPublisher(boolean isStored) {
        if (isStored) {
            clients.connect().subscribe(QUIET_EVENT.topic(), "", SubscribeOptions.durable("quiet"), message -> {});
        }
        SluiceClient quiet = clients.connect();
        long end = System.nanoTime() + Math.min(length.toNanos() / 4, STALL.toNanos());
        do {
            quiet.publish(QUIET_EVENT);
        } while (System.nanoTime() - end < 0);
        return quiet;
    }

    private static <T> T prepare(Callable<T> task) throws InterruptedException, ExecutionException, TimeoutException {
        return await(Daemon.submit("preparation", task), MAX_PREPARATION, "subscribing");
    }

    private static <T> T await(Future<T> answer, Duration limit, String what)
            throws InterruptedException, ExecutionException, TimeoutException {
        try {
            return answer.get(limit.toNanos(), NANOSECONDS);
        } catch (TimeoutException e) {
            throw new TimeoutException(what + " took over " + limit.toSeconds() + " s");
        }
    }

    /** It ends by failing, at the latest when the broker is killed. */
    private Void repeat(CostlyClient.Step step) throws Exception {
        while (true) {
            refusedSteps.addAndGet(step.run() ? 0 : 1);
            steps.incrementAndGet();
        }
    }

    private void measure(SluiceClient quiet) throws InterruptedException, ExecutionException, TimeoutException {
        long start = System.nanoTime();
        do {
            long sent = System.nanoTime();
            await(quiet.publishAsync(QUIET_EVENT), STALL, "a publish");
            // A long wait also counts for the events that were due during it, or the percentiles would hide it.
            nanos.recordValueWithExpectedInterval(System.nanoTime() - sent, INTERVAL_NANOS);
            Rounds.waitUntil(sent + INTERVAL_NANOS);
        } while (System.nanoTime() - start < length.toNanos() * (isOnFirstStep() ? MAX_STRETCH : 1));
    }

    private boolean isOnFirstStep() {
        return costlyLoop != null && !costlyLoop.isDone() && steps.get() == 0;
    }

    private String costlyOutcome() throws InterruptedException {
        if (costlyLoop == null) {
            return "";
        }
        String done = steps + " done" + (refusedSteps.get() == 0 ? "" : ", " + refusedSteps + " refused");
        try {
            if (costlyLoop.isDone()) {
                costlyLoop.get();
            }
            return done;
        } catch (ExecutionException e) {
            return done + "; then " + describe(e);
        }
    }

    private String death() {
        return "died: " + shorten(broker.lastLine());
    }

    private static String describe(Throwable failure) {
        boolean isWrapper = failure instanceof ExecutionException || failure instanceof CompletionException;
        return isWrapper && failure.getCause() != null
                ? describe(failure.getCause())
                : shorten(String.valueOf(failure.getMessage()));
    }

    private static String shorten(String text) {
        return text.length() <= MAX_SHOWN_CHARACTERS ? text : text.substring(0, MAX_SHOWN_CHARACTERS) + "...";
    }
}
