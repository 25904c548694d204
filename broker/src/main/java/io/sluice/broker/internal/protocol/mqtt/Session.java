package io.sluice.broker.internal.protocol.mqtt;

import io.sluice.broker.internal.limits.Footprint;
import io.sluice.broker.internal.limits.SubscriptionQuota;
import io.sluice.broker.internal.protocol.ClientMemory;
import io.sluice.broker.internal.queue.QueueConsumer;
import io.sluice.broker.internal.queue.QueueService;
import io.sluice.broker.internal.store.QueueDefinition;
import io.sluice.broker.internal.store.SessionStateStore;
import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.codec.RecordWriter;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.agrona.collections.IntHashSet;
import org.jspecify.annotations.Nullable;

/** What outlasts an MQTT connection, and its stored form. It belongs to whichever connection holds it. */
final class Session {
    static final long NEVER = 0xFFFFFFFFL;

    // A stored key is the client id, a NUL, and one of these with the rest of the key.
    private static final String HEAD = "";
    private static final char SUBSCRIPTION = 's';
    private static final char FLIGHT = 'o';
    private static final char RECEIVED = 'i';

    // The heap of a stored session with its timers and its queue, and of an entry in each of its collections, without
    // their texts.
    static final int STORED_BYTES = 1536;
    static final int FLIGHT_BYTES = 128;
    private static final int SUBSCRIPTION_BYTES = 400;
    private static final int RECEIVED_BYTES = 16;
    private static final int SLOT_BYTES = 8;

    /** A hash table that has held no more than this is not worth shrinking. */
    private static final int SMALL_TABLE = 64;

    /** This many unreleased packet ids are never refused for lack of memory. */
    private static final int GUARANTEED_RECEIVED = 64;

    /** {@code queue} names what MQTT has stored for it: a binding of the session's queue, a queue of its own, or a group. It is empty for none. */
    record Subscription(
            String written,
            TopicFilter filter,
            int qos,
            boolean noLocal,
            boolean retainAsPublished,
            int identifier,
            String queue) {
        boolean isBinding() {
            return !queue.isEmpty() && filter.fitsSessionQueue();
        }

        boolean hasOwnQueue() {
            return !queue.isEmpty() && !isBinding() && !filter.isShared();
        }

        Subscription storedAs(String name) {
            return new Subscription(written, filter, qos, noLocal, retainAsPublished, identifier, name);
        }

        long bytes() {
            return bytesOf(written, filter) + Footprint.bytesOf(queue);
        }

        static long bytesOf(String written, TopicFilter filter) {
            return SUBSCRIPTION_BYTES
                    + Footprint.bytesOf(written)
                    + Footprint.bytesOf(filter.share())
                    + (filter.pattern().length() == written.length() ? 0 : Footprint.bytesOf(filter.pattern()))
                    + Footprint.bytesOf(filter.selector())
                    + (filter.columns().isEmpty() ? 0 : Footprint.bytesOf(filter.columns()))
                    + (filter.set().isEmpty() ? 0 : Footprint.bytesOf(filter.set()))
                    + (filter.isJoin() ? Footprint.bytesOf(filter.joined()) : 0);
        }
    }

    /** Where a stored event is. */
    record Origin(String queue, long offset) {}

    /** An outgoing message that has not been acknowledged. */
    static final class Flight {
        final int packetId;
        final int qos;

        /** Null for an event that the broker does not keep for this client. */
        @Nullable
        Origin origin;

        /** For QoS 2: the client has it, and PUBREL has been sent. */
        boolean isReleased;

        /** On the present connection. */
        boolean isSent;

        @Nullable
        QueueConsumer consumer;

        Flight(int packetId, int qos, @Nullable Origin origin) {
            this.packetId = packetId;
            this.qos = qos;
            this.origin = origin;
        }
    }

    final String clientId;

    /** Empty for one that was made while the broker had no users. */
    String owner;

    /** Tells its own events from the others'. It is odd, so never 0. */
    final long publisherId;

    private final ClientMemory memory;
    private final Map<String, Subscription> subscriptions = new LinkedHashMap<>();
    /** Those that are bindings, by the ids that match lists have for them. */
    private final Map<String, Subscription> bindings = new HashMap<>(0);

    private Map<Integer, Flight> flights = new LinkedHashMap<>();

    /** The packet ids of QoS 2 events that have been taken and not yet released. */
    private final IntHashSet received = new IntHashSet();

    // The most that each has held since it was last empty. A hash table keeps its largest size.
    private int mostFlights;
    private int mostReceived;

    private long subscriptionBytes;

    long expirySeconds;
    long leftAtMillis;
    private boolean isStored;

    /** Whether its queue may exist. That is made for its first subscription of QoS 1 or 2, and ends with it. */
    volatile boolean hasQueue;

    Session(String clientId, String owner, long publisherId, ClientMemory memory) {
        this.clientId = clientId;
        this.owner = owner;
        this.publisherId = publisherId;
        this.memory = memory;
        updateMemory();
    }

    /** Reads the stored sessions. A session's head comes first among its keys, and keys without a head are passed over. */
    static Collection<Session> loadAll(QueueService store, SubscriptionQuota.Account account) {
        Map<String, Session> sessions = new HashMap<>();
        store.loadSessionState(MqttProvider.NAME, (key, value) -> {
            String[] parts = key.split("\0", 2);
            if (parts[1].equals(HEAD)) {
                Session session = new Session(parts[0], value.text(), value.number(), new ClientMemory(account));
                session.expirySeconds = value.number();
                session.leftAtMillis = value.number();
                session.markStored();
                sessions.put(parts[0], session);
            } else if (sessions.containsKey(parts[0])) {
                sessions.get(parts[0]).read(parts[1].charAt(0), parts[1].substring(1), value);
            }
        });
        return sessions.values();
    }

    boolean isStored() {
        return isStored;
    }

    void markStored() {
        isStored = true;
        updateMemory();
    }

    /** Gives its memory back. */
    void end() {
        memory.close();
    }

    /** A copy, in the order of their making. */
    List<Subscription> subscriptions() {
        return List.copyOf(subscriptions.values());
    }

    @Nullable
    Subscription subscription(String written) {
        return subscriptions.get(written);
    }

    /** For any thread, which may get a figure that is a moment old. */
    int subscriptionCount() {
        return subscriptions.size();
    }

    /** Null once the client has unsubscribed. */
    @Nullable
    Subscription binding(String id) {
        return bindings.get(id);
    }

    /** Throws {@link SluiceException} if there is no memory for this subscription, in place of any of its name. */
    void checkRoomFor(String written, TopicFilter filter) {
        Subscription replaced = subscriptions.get(written);
        memory.check(Subscription.bytesOf(written, filter) - (replaced == null ? 0 : replaced.bytes()));
    }

    void putSubscription(Subscription subscription) {
        Subscription replaced = subscriptions.put(subscription.written(), subscription);
        forgetBinding(replaced);
        if (subscription.isBinding()) {
            bindings.put(QueueDefinition.bindingIdOf(subscription.queue()), subscription);
        }
        subscriptionBytes += subscription.bytes() - (replaced == null ? 0 : replaced.bytes());
        updateMemory();
    }

    @Nullable
    Subscription removeSubscription(String written) {
        Subscription removed = subscriptions.remove(written);
        forgetBinding(removed);
        subscriptionBytes -= removed == null ? 0 : removed.bytes();
        updateMemory();
        return removed;
    }

    /** A copy, in the order of their sending. */
    List<Flight> flights() {
        return List.copyOf(flights.values());
    }

    int flightCount() {
        return flights.size();
    }

    @Nullable
    Flight flight(int packetId) {
        return flights.get(packetId);
    }

    /** Whether there is no memory to keep more flights. Those of a session that is not stored count as buffered output. */
    boolean lacksRoomForFlights() {
        return isStored && !memory.hasRoom();
    }

    void putFlight(Flight flight) {
        flights.put(flight.packetId, flight);
        mostFlights = Math.max(mostFlights, flights.size());
        updateMemory();
    }

    /** Says whether there was one. */
    boolean removeFlight(int packetId) {
        boolean wasThere = flights.remove(packetId) != null;
        if (flights.isEmpty() && mostFlights > SMALL_TABLE) {
            flights = new LinkedHashMap<>();
            mostFlights = 0;
        }
        updateMemory();
        return wasThere;
    }

    boolean hasReceived(int packetId) {
        return received.contains(packetId);
    }

    int receivedCount() {
        return received.size();
    }

    /** Throws {@link SluiceException} if there is no memory for another unreleased packet id. */
    void checkRoomToReceive() {
        if (received.size() >= Math.max(GUARANTEED_RECEIVED, mostReceived)) {
            memory.check(RECEIVED_BYTES);
        }
    }

    void addReceived(int packetId) {
        received.add(packetId);
        mostReceived = Math.max(mostReceived, received.size());
        updateMemory();
    }

    /** Says whether it was there. */
    boolean removeReceived(int packetId) {
        boolean wasThere = received.remove(packetId);
        if (received.isEmpty() && mostReceived > SMALL_TABLE) {
            received.compact();
            mostReceived = 0;
            updateMemory();
        }
        return wasThere;
    }

    SessionStateStore.Change head() {
        return change(
                HEAD,
                new RecordWriter()
                        .text(owner)
                        .number(publisherId)
                        .number(expirySeconds)
                        .number(leftAtMillis));
    }

    /** The change that stores what the session now has under that key, which may be nothing. */
    SessionStateStore.Change subscriptionChange(String written) {
        Subscription is = subscriptions.get(written);
        if (is == null) {
            return change(SUBSCRIPTION + written, null);
        }
        TopicFilter filter = is.filter();
        RecordWriter value = new RecordWriter()
                .text(filter.share())
                .text(filter.pattern())
                .text(filter.selector())
                .number(is.qos())
                .flag(is.noLocal())
                .flag(is.retainAsPublished())
                .number(is.identifier())
                .text(is.queue());
        // Only a subscription through a set, to a joined queue or with columns has the last four fields.
        if (!filter.set().isEmpty() || filter.isJoin() || !filter.columns().isEmpty()) {
            value.text(filter.set())
                    .flag(filter.wantsPayloads())
                    .text(filter.joined())
                    .text(filter.columns());
        }
        return change(SUBSCRIPTION + written, value);
    }

    SessionStateStore.Change flightChange(int packetId) {
        Flight is = flights.get(packetId);
        Origin origin = is == null || is.origin == null ? new Origin("", 0) : is.origin;
        return change(
                FLIGHT + Integer.toString(packetId),
                is == null
                        ? null
                        : new RecordWriter()
                                .number(is.qos)
                                .text(origin.queue())
                                .number(origin.offset())
                                .flag(is.isReleased));
    }

    SessionStateStore.Change receivedChange(int packetId) {
        return change(RECEIVED + Integer.toString(packetId), received.contains(packetId) ? new RecordWriter() : null);
    }

    List<SessionStateStore.Change> erasure() {
        return Stream.of(
                        Stream.of(head()),
                        subscriptions.keySet().stream().map(this::subscriptionChange),
                        flights.keySet().stream().map(this::flightChange),
                        received.stream().map(this::receivedChange))
                .flatMap(changes -> changes)
                .map(change -> new SessionStateStore.Change(change.namespace(), change.key(), null))
                .toList();
    }

    private void forgetBinding(@Nullable Subscription gone) {
        if (gone != null && gone.isBinding()) {
            bindings.remove(QueueDefinition.bindingIdOf(gone.queue()));
        }
    }

    private void updateMemory() {
        memory.resize(2 * Footprint.bytesOf(clientId)
                + subscriptionBytes
                + (long) RECEIVED_BYTES * mostReceived
                + (long) SLOT_BYTES * mostFlights
                + (isStored ? STORED_BYTES + (long) FLIGHT_BYTES * flights.size() : 0));
    }

    private void read(char kind, String rest, RecordReader value) {
        if (kind == SUBSCRIPTION) {
            putSubscription(readSubscription(rest, value));
        } else if (kind == FLIGHT) {
            Flight flight =
                    new Flight(Integer.parseInt(rest), value.intNumber(), new Origin(value.text(), value.number()));
            flight.isReleased = value.flag();
            putFlight(flight);
        } else {
            addReceived(Integer.parseInt(rest));
        }
    }

    private static Subscription readSubscription(String written, RecordReader value) {
        String share = value.text();
        String pattern = value.text();
        String selector = value.text();
        int qos = value.intNumber();
        boolean noLocal = value.flag();
        boolean retainAsPublished = value.flag();
        int identifier = value.intNumber();
        String queue = value.text();
        TopicFilter filter = value.hasMore()
                ? new TopicFilter(
                        share,
                        pattern,
                        selector,
                        value.text(),
                        value.flag(),
                        value.text(),
                        value.hasMore() ? value.text() : "")
                : new TopicFilter(share, pattern, selector, "", false, "", "");
        return new Subscription(written, filter, qos, noLocal, retainAsPublished, identifier, queue);
    }

    private SessionStateStore.Change change(String key, @Nullable RecordWriter value) {
        return new SessionStateStore.Change(
                MqttProvider.NAME, clientId + "\0" + key, value == null ? null : value.toArray());
    }
}
