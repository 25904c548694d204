package io.sluice.broker.internal.protocol.mqtt;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.event.InboundMessage;
import io.sluice.broker.internal.limits.Footprint;
import io.sluice.broker.internal.limits.SubscriptionQuota;
import io.sluice.broker.internal.protocol.ClientMemory;
import io.sluice.broker.internal.queue.QueueService;
import io.sluice.broker.internal.routing.PublishBatch;
import io.sluice.broker.internal.routing.Router;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.runtime.Log;
import io.sluice.broker.internal.runtime.SerialExecutor;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.security.Users;
import io.sluice.broker.internal.store.SessionStateStore;
import io.sluice.client.SluiceException;
import io.sluice.core.internal.read.EventBatch;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** Every MQTT session by client id: who holds it, when it expires, and the will that it owes. For any thread. */
final class MqttSessions {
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

    /** The event is made when it is due, since its lifetime counts from then. */
    record Will(Supplier<InboundMessage> event, long delaySeconds, ClientMemory memory) {}

    private static final class Place {
        @Nullable
        Session session;

        @Nullable
        Claimant holder;

        @Nullable
        Claimant waiting;

        @Nullable
        Will will;

        final List<Future<?>> timers = new ArrayList<>(0);
    }

    private final SessionQueues sessionQueues;
    private final QueueService store;
    private final Router router;
    private final Users users;
    private final SubscriptionQuota.Account account;
    private final SerialExecutor timers;
    private final Clock clock;
    private final RandomGenerator random;
    private final Map<String, Place> places = new HashMap<>();

    MqttSessions(
            SessionQueues sessionQueues,
            QueueService store,
            Router router,
            Users users,
            SubscriptionQuota.Account account,
            SerialExecutor timers,
            Clock clock,
            RandomGenerator random) {
        this.sessionQueues = sessionQueues;
        this.store = store;
        this.router = router;
        this.users = users;
        this.account = account;
        this.timers = timers;
        this.clock = clock;
        this.random = random;
    }

    /** Takes up the sessions that the store holds. */
    void load() {
        Collection<Session> sessions = Session.loadAll(store, account);
        sessions.forEach(
                session -> session.subscriptions().forEach(each -> sessionQueues.retain(each.filter(), each.queue())));
        sessionQueues.deleteUnused();
        sessions.forEach(this::restore);
    }

    /** For a client that has given none. */
    String newClientId() {
        return "sluice-" + new UUID(random.nextLong(), random.nextLong());
    }

    /** Throws {@link SluiceException} if the id is another user's, or there is no room for another session. */
    synchronized void claim(String clientId, Claimant claimant) {
        Place known = places.get(clientId);
        if (claimant.wantsStoredSession() && (known == null || known.session == null || !known.session.isStored())) {
            account.check(new Footprint(0, 0, Session.STORED_BYTES + 2 * Footprint.bytesOf(clientId)));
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
        Place place = places.computeIfAbsent(clientId, unused -> new Place());
        if (place.holder == null) {
            grant(clientId, place, claimant);
            return;
        }
        (place.waiting != null ? place.waiting : place.holder).onTakenOver();
        place.waiting = claimant;
    }

    /** Once all that the connection took has been routed, so that the next finds the session as this one left it. */
    synchronized void leave(Session session, @Nullable Will will) {
        Place place = requireNonNull(places.get(session.clientId));
        Claimant next = place.waiting;
        place.holder = null;
        place.waiting = null;
        place.will = will;
        account.add(OFFLINE_SESSION);
        session.leftAtMillis = clock.currentTimeMillis();
        if (will != null && will.delaySeconds() == 0) {
            publishWill(place);
        }
        if (session.expirySeconds == 0) {
            end(place);
        } else {
            write(List.of(session.head()));
            startTimers(place, session);
        }
        if (next != null) {
            grant(session.clientId, place, next);
        } else if (place.session == null) {
            places.remove(session.clientId);
        }
    }

    private synchronized void restore(Session session) {
        Place place = new Place();
        place.session = session;
        places.put(session.clientId, place);
        account.add(OFFLINE_SESSION);
        session.leftAtMillis = session.leftAtMillis == 0 ? clock.currentTimeMillis() : session.leftAtMillis;
        startTimers(place, session);
    }

    private void grant(String clientId, Place place, Claimant claimant) {
        Session old = place.session;
        if (old != null && (claimant.wantsCleanStart() || millisLeft(old) <= 0)) {
            end(place);
        }
        stopTimers(place);
        if (place.will != null) {
            place.will.memory().close();
            place.will = null;
        }
        place.holder = claimant;
        boolean isPresent = place.session != null;
        account.remove(isPresent ? OFFLINE_SESSION : Footprint.NONE);
        place.session = place.session != null
                ? place.session
                : new Session(
                        clientId, claimant.user().name(), random.nextLong(1L << 62) | 1, new ClientMemory(account));
        place.session.leftAtMillis = 0;
        place.session.owner = place.session.owner.isEmpty() ? claimant.user().name() : place.session.owner;
        claimant.onGranted(place.session, isPresent);
    }

    private void startTimers(Place place, Session session) {
        long leftAt = session.leftAtMillis;
        Will will = place.will;
        if (will != null) {
            schedule(place, 1000 * will.delaySeconds(), () -> will.equals(place.will), () -> publishWill(place));
        }
        if (session.expirySeconds != Session.NEVER) {
            schedule(
                    place,
                    millisLeft(session),
                    () -> session.equals(place.session) && session.leftAtMillis == leftAt,
                    () -> {
                        end(place);
                        places.remove(session.clientId);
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
        session.subscriptions().forEach(sessionQueues::release);
        if (session.isStored()) {
            write(session.erasure());
        }
        session.end();
        place.session = null;
        account.remove(OFFLINE_SESSION);
    }

    private void publishWill(Place place) {
        Will will = place.will;
        if (will != null) {
            place.will = null;
            PublishBatch batch = router.newBatch(new EventBatch(), PublishBatch.Kind.PLAIN, null);
            batch.add(will.event().get());
            // The will stays charged until it is routed, since nothing else bounds how many wait.
            ClientMemory memory = will.memory();
            // In a queue of its own, so that a slow subscriber to one will holds up no other.
            router.newQueue().add(batch, refusals -> {
                memory.close();
                refusals.forEach(refusal ->
                        Log.warn("a will was refused: " + refusal.cause().getMessage()));
            });
        }
    }

    private void write(List<SessionStateStore.Change> changes) {
        store.settle(List.of(), changes, false, failure -> {});
    }

    private long millisLeft(Session session) {
        return session.leftAtMillis + 1000 * session.expirySeconds - clock.currentTimeMillis();
    }

    private static void stopTimers(Place place) {
        place.timers.forEach(timer -> timer.cancel(false));
        place.timers.clear();
    }
}
