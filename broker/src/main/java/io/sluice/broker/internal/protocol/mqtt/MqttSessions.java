package io.sluice.broker.internal.protocol.mqtt;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.admin.SessionDirectory;
import io.sluice.broker.internal.limits.Footprint;
import io.sluice.broker.internal.limits.SubscriptionQuota;
import io.sluice.broker.internal.protocol.ClientMemory;
import io.sluice.broker.internal.protocol.ClientText;
import io.sluice.broker.internal.queue.QueueService;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.runtime.SerialExecutor;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.security.UserLimit;
import io.sluice.broker.internal.security.UserQuotas;
import io.sluice.broker.internal.security.Users;
import io.sluice.broker.internal.store.SessionStateStore;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Every MQTT session by client id: who holds it, when it expires, and the will that it owes. For any thread. */
final class MqttSessions implements SessionDirectory {
    /** An offline session counts as two subscriptions. Each session charges its own memory. */
    private static final Footprint OFFLINE_SESSION = new Footprint(2, 0, 0);

    /** A connection that wants a session. Its methods are called with the lock held, and must only pass the news on. */
    interface Claimant {
        User user();

        boolean wantsCleanStart();

        /** Whether the session is to outlast the connection. */
        boolean wantsStoredSession();

        /** It must {@link #leave} sooner or later, even if it has ended meanwhile. */
        void onGranted(Session session, boolean isPresent);

        void onTakenOver();
    }

    private static final class Place {
        final String clientId;

        @Nullable
        Session session;

        @Nullable
        Claimant holder;

        @Nullable
        Claimant waiting;

        @Nullable
        Will will;

        final List<Future<?>> timers = new ArrayList<>(0);

        /** The next connection waits for it, or an old "offline" could follow the new "online". */
        boolean isPublishingWill;

        /** The user whose limit on stored sessions it counts against, or null if it is not stored. */
        @Nullable
        String countedFor;

        Place(String clientId) {
            this.clientId = clientId;
        }
    }

    private final SessionQueues sessionQueues;
    private final QueueService store;
    private final Wills wills;
    private final Users users;
    private final UserQuotas userQuotas;
    private final long maxExpirySeconds;
    private final SubscriptionQuota.Account account;
    private final SerialExecutor timers;
    private final Clock clock;
    private final RandomGenerator random;

    /** Changes take the lock. A listing walks through it without. */
    private final NavigableMap<String, Place> places = new ConcurrentSkipListMap<>();

    private long stored;
    private long offline;

    MqttSessions(
            SessionQueues sessionQueues,
            QueueService store,
            Wills wills,
            Users users,
            UserQuotas userQuotas,
            Duration maxExpiry,
            SubscriptionQuota.Account account,
            SerialExecutor timers,
            Clock clock,
            RandomGenerator random) {
        this.sessionQueues = sessionQueues;
        this.store = store;
        this.wills = wills;
        this.userQuotas = userQuotas;
        this.maxExpirySeconds = Math.min(Session.NEVER, maxExpiry.toSeconds());
        this.users = users;
        this.account = account;
        this.timers = timers;
        this.clock = clock;
        this.random = random;
    }

    /** Takes up the sessions that the store holds, and publishes the wills that are due. Their delays count from now. */
    synchronized void load() {
        Collection<Session> sessions = Session.loadAll(store, account);
        sessionQueues.load(sessions);
        sessions.forEach(this::restore);
        wills.load().forEach(will -> places.computeIfAbsent(will.clientId, Place::new).will = will);
        for (Place place : places.values()) {
            if (place.session == null) {
                publishWill(place);
            } else {
                startTimers(place, place.session);
            }
        }
    }

    /** How long a session that has asked for that long is kept. */
    long grantedExpiry(long askedSeconds) {
        return Math.min(askedSeconds, maxExpirySeconds);
    }

    /** Whether a connection of that user has the client id now. */
    synchronized boolean isHeldBy(String clientId, User user) {
        Place place = places.get(clientId);
        return place != null
                && place.holder != null
                && place.holder.user().name().equals(user.name());
    }

    /** For a client that has given none. */
    String newClientId() {
        return "sluice-" + new UUID(random.nextLong(), random.nextLong());
    }

    /** Throws {@link SluiceException} if the id is another user's, or there is no room for another session. */
    synchronized void claim(String clientId, Claimant claimant) {
        Place known = places.get(clientId);
        if (known == null
                && users.isDevice(clientId)
                && !clientId.equals(claimant.user().name())) {
            // Or a device with a copied configuration would lock the real one out.
            throw claimant.user().forbidden("use that client id, which is another user's name");
        }
        if (claimant.wantsStoredSession() && (known == null || known.session == null || !known.session.isStored())) {
            account.check(new Footprint(0, 0, Session.STORED_BYTES + 2 * Footprint.bytesOf(clientId)));
            userQuotas.check(claimant.user(), UserLimit.SESSIONS, 1);
        }
        if (known == null) {
            account.check(OFFLINE_SESSION);
        } else if (known.session != null
                && !known.session.owner.isEmpty()
                && !users.isOpen()
                && !known.session.owner.equals(claimant.user().name())) {
            throw claimant.user().forbidden("use that client id, which is another user's");
        } else if (known.session != null && known.holder == null && known.session.owner.isEmpty()) {
            known.session
                    .subscriptions()
                    .forEach(each -> claimant.user()
                            .checkUse("that client id", "", each.filter().pattern()));
        }
        Place place = places.computeIfAbsent(clientId, Place::new);
        Claimant displaced = place.waiting != null ? place.waiting : place.holder;
        if (displaced != null) {
            displaced.onTakenOver();
        }
        place.waiting = claimant;
        advance(place);
    }

    /** Once all that the connection took has been routed, so that the next finds the session as this one left it. */
    synchronized void leave(Session session, @Nullable Will will) {
        Place place = requireNonNull(places.get(session.clientId));
        place.holder = null;
        place.will = will;
        countOffline(1);
        session.leftAtMillis = clock.currentTimeMillis();

        if (session.expirySeconds == 0) {
            end(place);
        } else {
            write(List.of(session.head()));
            startTimers(place, session);
        }
        advance(place);
    }

    @Override
    public Stream<Entry> list(User viewer, String after) {
        return places.tailMap(after, false).values().stream()
                .map(place -> entryOf(place, viewer))
                .filter(Objects::nonNull);
    }

    @Override
    public synchronized CompletableFuture<?> delete(User user, String clientId) {
        Place place = places.get(clientId);
        if (place == null || !isVisible(place, user)) {
            throw new SluiceException(
                    Code.NOT_FOUND, false, "there is no stored session '" + ClientText.excerpt(clientId) + "'");
        } else if (place.holder != null) {
            throw new SluiceException(Code.CONFLICT, false, "that session is connected; close its connection first");
        }
        end(place);
        advance(place);
        CompletableFuture<Boolean> written = new CompletableFuture<>();
        store.settle(List.of(), List.of(), true, failure -> {
            if (failure == null) {
                written.complete(true);
            } else {
                written.completeExceptionally(failure);
            }
        });
        return written;
    }

    @Override
    public synchronized Map<String, Long> counts() {
        return Map.of("connected", stored - offline, "offline", offline);
    }

    private static boolean isVisible(Place place, User viewer) {
        return place.countedFor != null
                && (viewer.isAdmin() || (!place.countedFor.isEmpty() && place.countedFor.equals(viewer.name())));
    }

    /** Null unless the viewer may see it. A connection's thread may be changing its session's subscriptions, so only an offline one's are read. */
    private synchronized @Nullable Entry entryOf(Place place, User viewer) {
        if (!isVisible(place, viewer)) {
            return null;
        }
        Session session = requireNonNull(place.session);
        boolean isOffline = place.holder == null;
        return new Entry(
                place.clientId,
                session.owner,
                isOffline ? Math.max(0, clock.currentTimeMillis() - session.leftAtMillis) : null,
                isOffline && expires(session) ? Math.max(0, millisLeft(session)) : null,
                session.subscriptionCount(),
                Stream.concat(
                                session.hasQueue ? Stream.of(SessionQueues.queueOf(session)) : Stream.empty(),
                                (isOffline ? session.subscriptions() : List.<Session.Subscription>of())
                                        .stream()
                                                .filter(Session.Subscription::hasOwnQueue)
                                                .map(Session.Subscription::queue))
                        .toList());
    }

    private void restore(Session session) {
        Place place = new Place(session.clientId);
        place.session = session;
        places.put(session.clientId, place);
        countStored(place, session.owner);
        countOffline(1);
        if (session.leftAtMillis == 0) {
            // It was connected when the broker was killed. Without this, each restart would make it young again.
            session.leftAtMillis = clock.currentTimeMillis();
            write(List.of(session.head()));
        }
    }

    /** Gives the place to the connection that waits for it, or forgets a place that has nothing left. */
    private void advance(Place place) {
        Claimant next = place.waiting;
        Session old = place.session;
        if (place.holder == null && next != null && old != null && (next.wantsCleanStart() || millisLeft(old) <= 0)) {
            end(place);
        }
        if (place.holder != null || place.isPublishingWill) {
            return;
        }
        if (next != null) {
            place.waiting = null;
            grant(place, next);
        } else if (place.session == null) {
            places.remove(place.clientId, place);
        }
    }

    private void grant(Place place, Claimant claimant) {
        stopTimers(place);
        if (place.will != null) {
            wills.forget(place.will);
            place.will = null;
        }
        place.holder = claimant;
        Session session = place.session;
        boolean isPresent = session != null;
        if (session == null) {
            session = new Session(
                    place.clientId, claimant.user().name(), random.nextLong(1L << 62) | 1, new ClientMemory(account));
            place.session = session;
        } else {
            countOffline(-1);
        }
        session.leftAtMillis = 0;
        session.owner = session.owner.isEmpty() ? claimant.user().name() : session.owner;
        countStored(place, session.isStored() || claimant.wantsStoredSession() ? session.owner : null);
        claimant.onGranted(session, isPresent);
    }

    private void countStored(Place place, @Nullable String owner) {
        if (place.countedFor != null) {
            userQuotas.add(place.countedFor, UserLimit.SESSIONS, -1);
            stored--;
        }
        place.countedFor = owner;
        if (owner != null) {
            userQuotas.add(owner, UserLimit.SESSIONS, 1);
            stored++;
        }
    }

    private void countOffline(int change) {
        offline += change;
        account.add(change > 0 ? OFFLINE_SESSION : Footprint.NONE.minus(OFFLINE_SESSION));
    }

    private void startTimers(Place place, Session session) {
        long leftAt = session.leftAtMillis;
        Will will = place.will;
        if (will != null && will.delaySeconds == 0) {
            publishWill(place);
        } else if (will != null) {
            schedule(place, 1000 * will.delaySeconds, () -> will.equals(place.will), () -> publishWill(place));
        }
        if (expires(session)) {
            schedule(
                    place,
                    millisLeft(session),
                    () -> session.equals(place.session) && session.leftAtMillis == leftAt,
                    () -> {
                        end(place);
                        advance(place);
                    });
        }
    }

    /** A timer that was cancelled may already be waiting for the lock, so it looks whether it is still due. */
    private void schedule(Place place, long millis, BooleanSupplier isStillDue, Runnable step) {
        place.timers.add(timers.schedule(
                () -> {
                    synchronized (this) {
                        if (place.holder == null && isStillDue.getAsBoolean()) {
                            step.run();
                        }
                    }
                },
                millis));
    }

    private void end(Place place) {
        Session session = requireNonNull(place.session);
        stopTimers(place);
        publishWill(place);
        sessionQueues.releaseAll(session);
        if (session.isStored()) {
            write(session.erasure());
        }
        session.end();
        place.session = null;
        countStored(place, null);
        countOffline(-1);
    }

    private void publishWill(Place place) {
        Will will = place.will;
        if (will != null) {
            place.will = null;
            place.isPublishingWill = true;
            wills.publish(will, () -> timers.execute(() -> onWillPublished(place)));
        }
    }

    private synchronized void onWillPublished(Place place) {
        place.isPublishingWill = false;
        advance(place);
    }

    private boolean expires(Session session) {
        return grantedExpiry(session.expirySeconds) != Session.NEVER;
    }

    private void write(List<SessionStateStore.Change> changes) {
        store.settle(List.of(), changes, false, failure -> {});
    }

    private long millisLeft(Session session) {
        return session.leftAtMillis + 1000 * grantedExpiry(session.expirySeconds) - clock.currentTimeMillis();
    }

    private static void stopTimers(Place place) {
        place.timers.forEach(timer -> timer.cancel(false));
        place.timers.clear();
    }
}
