package io.sluice.client.internal;

import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import java.net.ConnectException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the server of a list for each request, and repeats a request where that is safe. A server is probed with {@code GET
 * /cluster}, because a paused one still accepts connections, and a request that it had swallowed could not be repeated.
 * Thread-safe.
 */
final class HttpFailover {
    /** When a request that has failed may be sent again. */
    enum Repeat {
        ALWAYS,
        IF_NOT_ACTED_ON,
        NEVER
    }

    /**
     * What a server said when it was probed.
     *
     * @param cluster its answer, if it is a node of a cluster
     * @param failure null if it can take a request
     */
    @SuppressWarnings("ArrayRecordComponent") // It is read once, and never compared.
    record Probe(
            Address server,
            byte @Nullable [] cluster,
            @Nullable SluiceException failure) {}

    /** Long enough for an election. */
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    /** A node without a leader holds a new connection for up to 3 seconds. */
    private static final Duration PROBE_TIMEOUT = Duration.ofSeconds(5);

    private static final Duration WATCH_INTERVAL = Duration.ofSeconds(1);

    private final BiFunction<Address, Duration, CompletableFuture<Probe>> prober;
    private final Duration patience;
    private final Duration probeTimeout;
    private volatile Servers order;
    private volatile @Nullable Address working;

    /** @param prober takes a server and a timeout, and its futures do not fail */
    HttpFailover(Servers servers, Duration timeout, BiFunction<Address, Duration, CompletableFuture<Probe>> prober) {
        this.order = servers;
        this.prober = prober;
        this.patience = Collections.min(List.of(timeout, PATIENCE));
        this.probeTimeout = Collections.min(List.of(timeout.dividedBy(2), PROBE_TIMEOUT));
    }

    byte[] run(Repeat repeat, Function<Address, byte[]> request) {
        Long giveUpAt = null;
        int refusals = 0;
        while (true) {
            Address known = repeat == Repeat.ALWAYS ? working : null;
            Address server = known;
            try {
                server = known != null ? known : race(new ArrayList<>()).server();
                return request.apply(server);
            } catch (SluiceException e) {
                boolean mayRepeat =
                        server == null ? e.isRetryable() && e.code() != Code.CLOSED : mayRepeatAfter(e, server, repeat);
                // A 503 that keeps coming from nodes that have a leader is a real limit.
                refusals += server != null && known == null && e.code() == Code.LIMIT_REACHED ? 1 : 0;
                giveUpAt = giveUpAt != null ? giveUpAt : System.nanoTime() + patience.toNanos();
                if (!mayRepeat || refusals == order.addresses().size() || System.nanoTime() - giveUpAt >= 0) {
                    throw e;
                }
            }
            if (known == null) {
                pause();
            }
        }
    }

    /** Also moves on from a server that is to blame. Throws if the request's outcome is unknown, and must stay so. */
    private boolean mayRepeatAfter(SluiceException failure, Address server, Repeat repeat) {
        // This is a 503, which says that nothing was done.
        boolean isRefused = failure.code() == Code.LIMIT_REACHED;
        boolean isLost = failure.code() == Code.DISCONNECTED;
        if (isRefused || isLost || failure.code() == Code.TIMEOUT) {
            order = order.after(server);
            working = null;
        }
        if (isLost && repeat != Repeat.ALWAYS && !(failure.getCause() instanceof ConnectException)) {
            throw new SluiceException(
                    failure.code(),
                    failure.isRetryable(),
                    failure.getMessage() + "; the request may have taken effect");
        }
        return (isRefused || isLost) && repeat != Repeat.NEVER;
    }

    /** The answer of a node that has a leader, or else of one that has none. Null if the server that works is no node. */
    byte @Nullable [] cluster() {
        List<Probe> failed = new ArrayList<>();
        try {
            return race(failed).cluster();
        } catch (SluiceException e) {
            return failed.stream()
                    .filter(probe -> probe.cluster() != null)
                    .reduce((earlier, later) -> later)
                    .orElseThrow(() -> e)
                    .cluster();
        }
    }

    /** Fails the answer if its server goes silent. A request may rightly take minutes, so only probes can tell. */
    void watch(Address server, CompletableFuture<?> answer) {
        CompletableFuture.delayedExecutor(WATCH_INTERVAL.toNanos(), TimeUnit.NANOSECONDS, Runnable::run)
                .execute(() -> {
                    if (!answer.isDone()) {
                        CompletableFuture<?> unused =
                                prober.apply(server, probeTimeout).thenAccept(probe -> onWatched(probe, answer));
                    }
                });
    }

    private void onWatched(Probe probe, CompletableFuture<?> answer) {
        if (probe.failure() != null && probe.failure().code() == Code.TIMEOUT) {
            answer.completeExceptionally(
                    new SluiceException(Code.DISCONNECTED, true, probe.server() + " has stopped answering"));
        } else {
            watch(probe.server(), answer);
        }
    }

    /** Returns the first probe that succeeds, and adds the others to {@code failed}. */
    private Probe race(List<Probe> failed) {
        Address known = working;
        ServerRace race = new ServerRace(known == null ? order : order.from(known), System.nanoTime());
        BlockingQueue<Probe> outcomes = new LinkedBlockingQueue<>();
        try {
            while (true) {
                for (Address server : race.takeDue(System.nanoTime())) {
                    CompletableFuture<?> unused =
                            prober.apply(server, probeTimeout).thenAccept(outcomes::add);
                }
                Probe probe = outcomes.poll(race.nanosUntilDue(System.nanoTime()), TimeUnit.NANOSECONDS);
                if (probe == null) {
                    continue;
                }
                if (probe.failure() == null) {
                    working = probe.server();
                    return probe;
                }
                failed.add(probe);
                SluiceException loss = race.onFailure(probe.server(), probe.failure(), System.nanoTime());
                if (loss != null) {
                    working = null;
                    throw loss.code() == Code.UNAUTHENTICATED ? loss : order.unreachable(loss);
                }
            }
        } catch (InterruptedException e) {
            throw HttpTransport.interrupted();
        }
    }

    private static void pause() {
        try {
            TimeUnit.NANOSECONDS.sleep(ServerRace.STAGGER_NANOS);
        } catch (InterruptedException e) {
            throw HttpTransport.interrupted();
        }
    }
}
