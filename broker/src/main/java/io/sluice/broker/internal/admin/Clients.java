package io.sluice.broker.internal.admin;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.queue.QueueService;
import io.sluice.broker.internal.security.Authenticator;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.security.UserLimit;
import io.sluice.broker.internal.security.UserQuotas;
import io.sluice.broker.internal.security.Users;
import io.sluice.broker.internal.session.ConnectionInfo;
import io.sluice.broker.internal.session.Connections;
import io.sluice.core.internal.syntax.TopicPattern;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The listings of connections, sessions and users. Each is within the rights of the user who asks. For any thread. */
public final class Clients {
    /** How connections can be ordered. */
    public enum Order {
        ID(connection -> 0),
        PUBLISHED(ConnectionInfo::publishedPerSecond),
        DELIVERED(ConnectionInfo::deliveredPerSecond),
        BUFFERED(ConnectionInfo::bufferedBytes);

        @SuppressWarnings("ImmutableEnumChecker") // None has any state.
        private final ToDoubleFunction<ConnectionInfo> score;

        Order(ToDoubleFunction<ConnectionInfo> score) {
            this.score = score;
        }
    }

    /** A user needs attention from this share of a limit on. */
    private static final double NEARLY_FULL = 0.9;

    private final Connections connections;
    private final Users users;
    private final UserQuotas quotas;
    private final Authenticator authenticator;
    private final QueueService queues;
    private volatile @Nullable SessionDirectory sessions;

    public Clients(
            Connections connections, Users users, UserQuotas quotas, Authenticator authenticator, QueueService queues) {
        this.connections = connections;
        this.users = users;
        this.quotas = quotas;
        this.authenticator = authenticator;
        this.queues = queues;
    }

    /** For the protocol that keeps sessions, as it starts. */
    public void show(SessionDirectory directory) {
        sessions = directory;
    }

    /** In any order but the ids', it gives the top ones, and no next page. */
    public Json connections(User viewer, long after, int most, Search search, Order order) {
        Stream<ConnectionInfo> found = connections
                .list(viewer, after)
                .filter(each -> search.isIn(each.user(), each.clientId(), each.protocol(), each.address()));
        if (order == Order.ID) {
            return page("connections", found, most, Clients::describe, each -> Long.toString(each.id()));
        }
        Ranking<ConnectionInfo> top = new Ranking<>(most);
        found.forEach(each -> top.add(each, order.score.applyAsDouble(each)));
        return page("connections", top.highestFirst().stream(), most, Clients::describe, each -> "");
    }

    public Json connection(User viewer, long id) {
        return describe(connections.get(viewer, id));
    }

    public CompletableFuture<?> closeConnection(User viewer, long id) {
        return connections.close(viewer, id);
    }

    /** A page and one more, for {@link #describe(List, int)}. With {@code offlineMillis}, only those that have been offline that long. */
    public List<SessionDirectory.Entry> sessions(
            User viewer, String after, int most, Search search, @Nullable Long offlineMillis) {
        return requireNonNull(sessions)
                .list(viewer, after)
                .filter(each -> search.isIn(each.clientId(), each.user()))
                .filter(each -> offlineMillis == null
                        || (each.offlineMillis() != null && each.offlineMillis() >= offlineMillis))
                .limit(most + 1L)
                .toList();
    }

    /** The page, with the backlogs that the store has. */
    public CompletableFuture<Json> describe(List<SessionDirectory.Entry> found, int most) {
        return queues.backlogs(
                        found.stream().map(SessionDirectory.Entry::queues).toList())
                .thenApply(backlogs -> page(
                        "sessions",
                        IntStream.range(0, found.size()).boxed(),
                        most,
                        i -> describe(found.get(i), backlogs.get(i)),
                        i -> found.get(i).clientId()));
    }

    public CompletableFuture<?> deleteSession(User user, String clientId) {
        return requireNonNull(sessions).delete(user, clientId);
    }

    public Json users(User viewer, String after, int most, Search search, boolean onlyNearLimit) {
        Stream<User> visible = viewer.isAdmin()
                ? users.list(after)
                : Stream.of(viewer).filter(own -> own.name().compareTo(after) > 0);
        return page(
                "users",
                visible.filter(user -> search.isIn(user.name()) && (!onlyNearLimit || isNearLimit(user))),
                most,
                this::describe,
                User::name);
    }

    Map<String, Long> sessionCounts() {
        SessionDirectory directory = sessions;
        return directory == null ? Map.of() : new TreeMap<>(directory.counts());
    }

    Map<String, Long> limitRefusals() {
        return quotas.refusals();
    }

    int waitingLogins() {
        return authenticator.waiting();
    }

    /** What tells a connection from the others, without its figures. */
    static Json identify(ConnectionInfo connection) {
        return new Json()
                .with("id", connection.id())
                .with("protocol", connection.protocol())
                .with("address", connection.address())
                .withOrNull("user", nullIfEmpty(connection.user()))
                .withOrNull("client_id", nullIfEmpty(connection.clientId()))
                .with("tls", connection.hasTls())
                .with("connected_seconds", connection.ageMillis() / 1e3);
    }

    private static Json describe(ConnectionInfo connection) {
        return identify(connection)
                .with("subscriptions", connection.subscriptions())
                .with("published", connection.published())
                .with("delivered", connection.delivered())
                .with("published_per_second", connection.publishedPerSecond())
                .with("delivered_per_second", connection.deliveredPerSecond())
                .with("buffered_bytes", connection.bufferedBytes())
                .with("input_bytes", connection.inputBytes());
    }

    private static Json describe(SessionDirectory.Entry session, QueueService.Backlog backlog) {
        return new Json()
                .with("client_id", session.clientId())
                .withOrNull("user", nullIfEmpty(session.user()))
                .with("connected", session.offlineMillis() == null)
                .withOrNull("offline_seconds", seconds(session.offlineMillis()))
                .withOrNull("expires_in_seconds", seconds(session.expiresInMillis()))
                .with("subscriptions", session.subscriptions())
                .withOrNull(
                        "queue",
                        session.queues().isEmpty() ? null : session.queues().get(0))
                .with("events", backlog.events())
                .with("bytes", backlog.bytes());
    }

    private Json describe(User user) {
        Json use = new Json();
        Json limits = new Json();
        for (UserLimit limit : UserLimit.values()) {
            use.with(limit.label, quotas.used(user.name(), limit));
            limits.with(limit.label, user.limits().values().get(limit));
        }
        return new Json()
                .with("name", user.name())
                .with("admin", user.isAdmin())
                .with(
                        "publish",
                        user.mayPublish().stream().map(TopicPattern::toString).toList())
                .with(
                        "subscribe",
                        user.maySubscribe().stream().map(TopicPattern::toString).toList())
                .with("when_full", user.limits().dropsOldest() ? "drop-oldest" : "refuse")
                .with("use", use)
                .with("limits", limits);
    }

    /** A device that is allowed one connection and has it is as it should be, so a limit of one does not count. */
    private boolean isNearLimit(User user) {
        return user.limits().values().entrySet().stream()
                .anyMatch(limit -> limit.getValue() > 1
                        && quotas.used(user.name(), limit.getKey()) >= NEARLY_FULL * limit.getValue());
    }

    private static <T> Json page(
            String name, Stream<T> items, int most, Function<T, Json> describe, Function<T, String> cursor) {
        List<T> found = items.limit(most + 1L).toList();
        return new Json()
                .with(name, found.stream().limit(most).map(describe).toList())
                .withOrNull("next", found.size() > most ? cursor.apply(found.get(most - 1)) : null);
    }

    private static @Nullable Double seconds(@Nullable Long millis) {
        return millis == null ? null : millis / 1e3;
    }

    private static @Nullable String nullIfEmpty(String text) {
        return text.isEmpty() ? null : text;
    }
}
