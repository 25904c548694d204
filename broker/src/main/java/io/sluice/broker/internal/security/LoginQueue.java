package io.sluice.broker.internal.security;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.runtime.Clock;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Runs costly checks of logins, fairly. The next is the one whose address and user's name have had the fewest turns since
 * the queue was last empty. A full queue refuses the one whose address and name have the most waiting. So a client that
 * floods the queue waits behind everybody else.
 *
 * <p>While others are logging in, as after a restart, a refusal is followed by a pause for those whose address and name
 * have both been refused before. So guessing leaves the processor to them. For any thread.
 */
final class LoginQueue {
    static final int MAX_WAITING = 16_384;

    /** Beyond this many, those with nothing waiting are forgotten. */
    private static final int MAX_LANES = 65_536;

    /** One IPv6 host may have all the addresses with this prefix. */
    private static final int IPV6_PREFIX_BYTES = 8;

    /** One address, or one name. */
    private static final class Lane {
        long turns;
        int waiting;
        boolean wasRefused;
    }

    private record Sender(Lane host, Lane name) {
        boolean isGuessing() {
            return host.wasRefused && name.wasRefused;
        }
    }

    private record Check(Sender sender, Supplier<Login> work, CompletableFuture<Login> result) {}

    private final Executor executor;
    private final int maxRunning;
    private final Duration pause;
    private final Clock clock;

    /** The longest waiting first. Searching it takes far less time than a check. */
    private final Map<Sender, ArrayDeque<Check>> waiting = new LinkedHashMap<>();

    private final Map<Object, Lane> lanes = new HashMap<>();
    private int size;
    private int running;
    private long pausedUntil;
    private volatile boolean hasOtherLogins;

    LoginQueue(Executor executor, int maxRunning, Duration pause, Clock clock) {
        this.pause = pause;
        this.clock = clock;
        this.pausedUntil = clock.nanoTime();
        this.executor = executor;
        this.maxRunning = maxRunning;
    }

    CompletableFuture<Login> submit(@Nullable InetAddress address, String name, Supplier<Login> work) {
        CompletableFuture<Login> result = new CompletableFuture<>();
        Check refused;
        boolean startsWorker;
        synchronized (this) {
            if (lanes.size() > MAX_LANES) {
                lanes.values().removeIf(lane -> lane.waiting == 0);
            }
            Sender from = new Sender(join(hostOf(address)), join(name));
            waiting.computeIfAbsent(from, unused -> new ArrayDeque<>(1)).add(new Check(from, work, result));
            notifyAll();
            refused = ++size > MAX_WAITING
                    ? removeFrom(lowest(sender -> -sender.host.waiting - sender.name.waiting))
                    : null;
            startsWorker = running < maxRunning;
            running += startsWorker ? 1 : 0;
        }
        if (refused != null) {
            refused.result.completeExceptionally(new SluiceException(
                    Code.LIMIT_REACHED, true, "more than " + MAX_WAITING + " logins are waiting; try again"));
        }
        if (startsWorker) {
            executor.execute(this::work);
        }
        return result;
    }

    void onOtherLogin() {
        hasOtherLogins = true;
    }

    synchronized int size() {
        return size;
    }

    private void work() {
        try {
            for (Check check = next(); check != null && !Thread.currentThread().isInterrupted(); check = next()) {
                try {
                    check.result.complete(check.work.get());
                } catch (RuntimeException e) {
                    onRefused(check.sender);
                    check.result.completeExceptionally(e);
                }
            }
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
        }
    }

    private synchronized void onRefused(Sender sender) {
        sender.host.wasRefused = true;
        sender.name.wasRefused = true;
        if (hasOtherLogins) {
            hasOtherLogins = false;
            pausedUntil = clock.nanoTime() + pause.toNanos();
        }
    }

    private synchronized @Nullable Check next() throws InterruptedException {
        while (pausedUntil - clock.nanoTime() > 0 && waiting.keySet().stream().allMatch(Sender::isGuessing)) {
            TimeUnit.NANOSECONDS.timedWait(this, pausedUntil - clock.nanoTime());
        }
        if (waiting.isEmpty()) {
            if (--running == 0) {
                lanes.clear();
            }
            return null;
        }
        boolean isPaused = pausedUntil - clock.nanoTime() > 0;
        Sender next = lowest(
                sender -> isPaused && sender.isGuessing() ? Long.MAX_VALUE : sender.host.turns + sender.name.turns);
        next.host.turns++;
        next.name.turns++;
        return removeFrom(next);
    }

    private Lane join(Object key) {
        Lane lane = lanes.computeIfAbsent(key, unused -> new Lane());
        lane.waiting++;
        return lane;
    }

    /** Of equal ones, the first. */
    private Sender lowest(ToLongFunction<Sender> rank) {
        return Collections.min(waiting.keySet(), Comparator.comparingLong(rank));
    }

    private Check removeFrom(Sender sender) {
        ArrayDeque<Check> checks = requireNonNull(waiting.get(sender));
        if (checks.size() == 1) {
            waiting.remove(sender);
        }
        sender.host.waiting--;
        sender.name.waiting--;
        size--;
        return checks.remove();
    }

    private static ByteBuffer hostOf(@Nullable InetAddress address) {
        byte[] bytes = address == null ? new byte[0] : address.getAddress();
        return ByteBuffer.wrap(bytes, 0, address instanceof Inet6Address ? IPV6_PREFIX_BYTES : bytes.length);
    }
}
