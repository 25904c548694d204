package io.sluice.broker.internal.bridge;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.broker.internal.queue.QueueAdmin;
import io.sluice.broker.internal.queue.QueueService;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.runtime.Log;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.store.SessionStateStore;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.Storage;
import io.sluice.core.internal.codec.RecordWriter;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.NavigableMap;
import java.util.ServiceLoader;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The stored bridges, which only admins may see and change. A refusal is a {@link SluiceException}. For any thread. */
public final class Bridges {
    private static final String NAMESPACE = "bridge";
    private static final int MAX_BRIDGES = 256;
    private static final int MAX_NAME_BYTES = 128;
    private static final int MAX_WAITING_CHANGES = 64;
    private static final Duration DELETE_GRACE = Duration.ofSeconds(5);

    private final QueueService queues;
    private final QueueAdmin queueAdmin;
    private final Outlet outlet;
    private final Inbox inbox;

    private final Clock clock;
    private final NavigableMap<String, Bridge> bridges = new ConcurrentSkipListMap<>();

    /** Changes wait for the other end, so they take turns on a thread that starts with the first. */
    private final ExecutorService changes = new ThreadPoolExecutor(
            0,
            1,
            10,
            TimeUnit.SECONDS,
            new ArrayBlockingQueue<>(MAX_WAITING_CHANGES),
            task -> new Thread(task, "sluice-bridges"),
            (task, pool) -> {
                throw new SluiceException(
                        Code.LIMIT_REACHED, true, "too many changes to bridges are waiting; try again");
            });

    private boolean isClosed;

    public Bridges(QueueService queues, QueueAdmin queueAdmin, Outlet outlet, Inbox inbox, Clock clock) {
        this.queues = queues;
        this.queueAdmin = queueAdmin;
        this.outlet = outlet;
        this.inbox = inbox;

        this.clock = clock;
    }

    /** Only before the store's thread starts. */
    public void load() {
        inbox.load();
        queues.loadSessionState(
                NAMESPACE,
                (name, stored) -> bridges.put(name, newBridge(name, stored.text(), BridgeSpec.read(stored))));
    }

    public void start() {
        bridges.values().forEach(Bridge::start);
    }

    /** Answers whether it is new. It is stored only once both of its ends have been opened. */
    public CompletableFuture<Boolean> create(User user, String name, BridgeSpec spec) {
        checkAdmin(user);
        checkName(name);
        return CompletableFuture.supplyAsync(
                () -> {
                    Bridge present = bridges.get(name);
                    if (present != null) {
                        if (!present.spec.equals(spec)) {
                            throw new SluiceException(
                                    Code.CONFLICT,
                                    false,
                                    "the bridge '" + name + "' has another definition; delete it first");
                        }
                        return false;
                    }
                    if (bridges.size() >= MAX_BRIDGES) {
                        throw new SluiceException(
                                Code.LIMIT_REACHED, false, "a broker has at most " + MAX_BRIDGES + " bridges");
                    }
                    String self = Waits.await(inbox.brokerId());
                    String id = name + ":" + self;
                    Bridge bridge = newBridge(name, id, spec);
                    prepare(bridge, self);
                    store(name, spec.writeTo(new RecordWriter().text(id)).toArray());
                    synchronized (this) {
                        if (!isClosed) {
                            bridges.put(name, bridge);
                            bridge.start();
                        }
                    }
                    return true;
                },
                changes);
    }

    /** Answers with a warning if the other end could not be told. */
    public CompletableFuture<List<String>> delete(User user, String name) {
        checkAdmin(user);
        return CompletableFuture.supplyAsync(
                () -> {
                    Bridge bridge = find(name);
                    store(name, null);
                    bridges.remove(name);
                    stop(List.of(bridge), DELETE_GRACE);
                    try {
                        bridge.forget();
                        return List.of();
                    } catch (SluiceException e) {
                        return bridge.spec.isPull()
                                ? List.of("the source may go on keeping events, until its queue whose name starts with "
                                        + QueueSource.queueOf(name) + ": is deleted: " + bridge.describe(e))
                                : List.of();
                    }
                },
                changes);
    }

    public BridgeInfo get(User user, String name) {
        checkAdmin(user);
        return find(name).info();
    }

    /** In the order of their names. Empty for any user but an admin. */
    public List<BridgeInfo> list(User user) {
        return user.isAdmin() ? bridges.values().stream().map(Bridge::info).toList() : List.of();
    }

    /** Waits that long for the writes that are under way. */
    public void close(Duration grace) {
        synchronized (this) {
            isClosed = true;
        }
        changes.shutdownNow();
        stop(bridges.values(), grace);
    }

    /** A bridge's name is part of a topic, and of a queue's name. */
    public static void checkName(String name) {
        SluiceException fault = Storage.nameFault(name);
        if (fault != null) {
            throw fault;
        }
        if (name.getBytes(UTF_8).length > MAX_NAME_BYTES) {
            throw new SluiceException(
                    Code.BAD_REQUEST, false, "a bridge's name has at most " + MAX_NAME_BYTES + " bytes");
        }
    }

    /** The other end's refusal of a login must not read as this broker's. */
    private static void prepare(Bridge bridge, String self) {
        try {
            bridge.prepare(self);
        } catch (SluiceException e) {
            throw e.code() == Code.BAD_FILTER
                    ? e
                    : new SluiceException(
                            Code.BAD_REQUEST,
                            false,
                            "cannot make the bridge " + (bridge.spec.isPull() ? "from " : "to ")
                                    + Log.oneLine(bridge.spec.url()) + ": " + bridge.describe(e)
                                    + hintFor(bridge.spec, String.valueOf(e.getMessage())));
        }
    }

    private static String hintFor(BridgeSpec spec, String error) {
        return spec.scheme().equals(BridgeSpec.SLUICE) && error.matches("(?s).*(PKIX|only TLS).*")
                ? "; in the settings, give tls=true, or for a private authority ca=FILE"
                : "";
    }

    private void stop(Collection<Bridge> some, Duration grace) {
        some.forEach(Bridge::beginToStop);
        long end = clock.nanoTime() + grace.toNanos();
        try {
            for (Bridge bridge : some) {
                bridge.awaitStop(Duration.ofNanos(end - clock.nanoTime()));
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void store(String name, byte @Nullable [] definition) {
        Waits.await(queues.commitState(new SessionStateStore.Change(NAMESPACE, name, definition)));
    }

    private Bridge newBridge(String name, String id, BridgeSpec spec) {
        return new Bridge(
                name,
                spec,
                onDeadLetters -> new LocalEndpoint(name, id, spec, queueAdmin, outlet, inbox, onDeadLetters),
                () -> remoteEnd(spec, id),
                clock);
    }

    private static Endpoint remoteEnd(BridgeSpec spec, String id) {
        if (spec.scheme().equals(BridgeSpec.SLUICE)) {
            return new RemoteEndpoint(spec, id);
        }
        for (Endpoint.Provider provider :
                ServiceLoader.load(Endpoint.Provider.class, Endpoint.class.getClassLoader())) {
            if (provider.scheme().equals(spec.scheme())) {
                return provider.endpoint(spec, id);
            }
        }
        throw new SluiceException(
                Code.BAD_REQUEST,
                false,
                spec.scheme().equals("kafka")
                        ? "it needs sluice-kafka on the class path"
                        : "a bridge's URL starts with sluice:// or kafka://");
    }

    private Bridge find(String name) {
        Bridge bridge = bridges.get(name);
        if (bridge == null) {
            throw new SluiceException(Code.NOT_FOUND, false, "there is no bridge '" + Log.oneLine(name) + "'");
        }
        return bridge;
    }

    private static void checkAdmin(User user) {
        if (!user.isAdmin()) {
            throw user.forbidden("manage bridges");
        }
    }
}
