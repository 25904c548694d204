package io.sluice.broker.internal.session;

import io.sluice.broker.internal.security.User;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import java.util.NavigableMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The open connections, by ids that are not used again while the broker runs. For any thread. */
public final class Connections {
    public enum Change {
        CONNECTED,
        DISCONNECTED,
        /** A login has failed. */
        REFUSED
    }

    /** Is called on the connection's thread. */
    public interface Listener {
        /** {@code reason} is a label, and {@code detail} what the client was told. Either may be null. */
        void onChange(
                Change change, Supplier<ConnectionInfo> connection, @Nullable String reason, @Nullable String detail);
    }

    private final NavigableMap<Long, Connection> open = new ConcurrentSkipListMap<>();
    private final AtomicLong lastId = new AtomicLong();
    private volatile Listener listener = (change, connection, reason, detail) -> {};

    public void listen(Listener only) {
        listener = only;
    }

    /** Those that the user may see, from the first after that id. Their figures may be a moment old. */
    public Stream<ConnectionInfo> list(User viewer, long after) {
        return open.tailMap(after, false).values().stream()
                .map(Connection::info)
                .filter(info -> info.isVisibleTo(viewer));
    }

    /** Throws {@link SluiceException} unless there is such a connection, and the user may see it. */
    public ConnectionInfo get(User viewer, long id) {
        return find(viewer, id).info();
    }

    /** Completes once the connection has lost its subscriptions. Throws as {@link #get} does. */
    public CompletableFuture<?> close(User viewer, long id) {
        return find(viewer, id).closeOnRequest();
    }

    long newId() {
        return lastId.incrementAndGet();
    }

    void add(long id, Connection connection) {
        open.put(id, connection);
    }

    void remove(long id) {
        open.remove(id);
    }

    void tell(Change change, Connection connection, @Nullable String reason, @Nullable String detail) {
        listener.onChange(change, connection::info, reason, detail);
    }

    private Connection find(User viewer, long id) {
        Connection connection = open.get(id);
        if (connection == null || !connection.info().isVisibleTo(viewer)) {
            throw new SluiceException(Code.NOT_FOUND, false, "there is no connection " + id);
        }
        return connection;
    }
}
