package io.sluice.broker.internal.webhook;

import io.netty.util.concurrent.DefaultThreadFactory;
import io.sluice.broker.internal.runtime.SerialExecutor;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The JDK's HTTP client, with no proxy, cookies or redirects. It has threads and connections only while it is in use.
 *
 * <p>That client waits for nothing but the lookup of a name. So each host has a thread on which its requests start, and
 * a slow lookup holds up only that host. The hosts are those of {@code --allow-post}, which bounds the threads.
 */
final class PostClient {
    static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(10);

    /** JDK 17 would keep idle connections for 20 minutes. */
    private static final long IDLE_MILLIS = 30_000;

    private static final int WORKERS = 4;
    private static final int MAX_ANSWERS_COUNTED = 256;

    /** Set while a host's thread starts a request, until the client hands over the task that does the lookup. */
    private static final ThreadLocal<Boolean> IS_STARTING = ThreadLocal.withInitial(() -> false);

    private final SerialExecutor executor;
    private final ThreadPoolExecutor workers = newPool(WORKERS);
    private final Map<String, ThreadPoolExecutor> hosts = new HashMap<>();

    /** By origin, the answers that may each have left a connection in the client's pool. */
    private final Map<String, Integer> answers = new HashMap<>();

    private @Nullable HttpClient client;
    private @Nullable Future<?> idleTimer;
    private int inFlight;

    PostClient(SerialExecutor executor) {
        this.executor = executor;
    }

    /** Makes the request on another thread. Cancelling the result ends the exchange, and closes its connection. */
    CompletableFuture<?> send(String host, Supplier<HttpRequest> request, HttpResponse.BodyHandler<Void> handler) {
        CompletableFuture<Void> result = new CompletableFuture<>();
        HttpClient http;
        try {
            http = open();
        } catch (RuntimeException e) {
            // As when the process has no file descriptor left.
            return CompletableFuture.failedFuture(e);
        }
        ThreadPoolExecutor starter = hosts.computeIfAbsent(host, name -> newPool(1));
        Runnable start = () -> start(http, request, handler, result);
        inFlight++;
        starter.execute(start);
        CompletableFuture<?> unused = result.whenComplete((done, failure) -> {
            if (result.isCancelled()) {
                starter.remove(start);
            }
            executor.execute(this::onDone);
        });
        return result;
    }

    void onAnswered(String origin) {
        answers.merge(origin, 1, (count, one) -> Math.min(MAX_ANSWERS_COUNTED, count + one));
    }

    /**
     * Whether a request that was cut off may have gone out on a pooled connection that the endpoint was closing, as one
     * that speaks HTTP/1.0 does after every answer. The client neither says so nor sends a POST again. Each answer
     * excuses one such failure, so an endpoint that never answers is not asked twice.
     */
    boolean mayHaveBeenStale(String origin) {
        boolean hasAnswered = answers.containsKey(origin);
        answers.computeIfPresent(origin, (key, count) -> count == 1 ? null : count - 1);
        return hasAnswered;
    }

    void close() {
        closeConnections();
        hosts.values().forEach(ThreadPoolExecutor::shutdownNow);
        workers.shutdown();
    }

    private HttpClient open() {
        if (idleTimer != null) {
            idleTimer.cancel(false);
            idleTimer = null;
        }
        if (client == null) {
            client = HttpClient.newBuilder()
                    // Otherwise it asks plain endpoints to upgrade, which some refuse.
                    .version(HttpClient.Version.HTTP_1_1)
                    .followRedirects(HttpClient.Redirect.NEVER)
                    .proxy(HttpClient.Builder.NO_PROXY)
                    .connectTimeout(CONNECT_TIMEOUT)
                    .executor(this::runForClient)
                    .build();
        }
        return client;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The steps only pass an outcome on.
    private static void start(
            HttpClient http,
            Supplier<HttpRequest> request,
            HttpResponse.BodyHandler<Void> handler,
            CompletableFuture<Void> result) {
        try {
            HttpRequest made = request.get();
            IS_STARTING.set(true);
            CompletableFuture<Void> replied = new CompletableFuture<>();
            CompletableFuture<?> exchange = http.sendAsync(
                    made, head -> HttpResponse.BodySubscribers.mapping(handler.apply(head), replied::complete));
            // The client would complete it on the common pool, which on two cores starts a thread for each task.
            replied.thenRun(() -> exchange.complete(null));
            exchange.whenComplete((reply, failure) -> {
                if (failure == null) {
                    result.complete(null);
                } else {
                    result.completeExceptionally(failure);
                }
            });
            result.whenComplete((done, failure) -> {
                if (result.isCancelled()) {
                    exchange.cancel(true);
                }
            });
        } catch (RuntimeException e) {
            result.completeExceptionally(e);
        } finally {
            IS_STARTING.remove();
        }
    }

    /** For any thread. */
    private void runForClient(Runnable task) {
        if (IS_STARTING.get()) {
            IS_STARTING.set(false);
            task.run();
        } else {
            workers.execute(task);
        }
    }

    private void onDone() {
        if (--inFlight == 0) {
            idleTimer = executor.schedule(this::closeConnections, IDLE_MILLIS);
        }
    }

    /**
     * JDK 17's client cannot be closed, and would last until it is collected. But its selector thread, which has the
     * client's number in its name, closes everything when it is interrupted.
     */
    private void closeConnections() {
        if (client != null) {
            String name = client.toString().replaceFirst(".*\\(([0-9]+)\\)", "HttpClient-$1-SelectorManager");
            Thread[] threads = new Thread[2 * Thread.activeCount()];
            Arrays.stream(threads, 0, Thread.enumerate(threads))
                    .filter(thread -> thread.getName().equals(name))
                    .forEach(Thread::interrupt);
            client = null;
            answers.clear();
        }
    }

    /** Daemons, since a lookup cannot be interrupted. */
    private static ThreadPoolExecutor newPool(int threads) {
        ThreadPoolExecutor pool = new ThreadPoolExecutor(
                threads,
                threads,
                IDLE_MILLIS,
                TimeUnit.MILLISECONDS,
                new LinkedBlockingQueue<>(),
                new DefaultThreadFactory("sluice-post", true),
                new ThreadPoolExecutor.DiscardPolicy());
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }
}
