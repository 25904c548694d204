package io.sluice.broker.internal.protocol.mqtt;

import io.sluice.broker.internal.codec.RecordReader;
import io.sluice.broker.internal.codec.RecordWriter;
import io.sluice.broker.internal.queue.QueueConsumer;
import io.sluice.broker.internal.queue.QueueService;
import io.sluice.broker.internal.store.SessionStateStore;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What outlasts an MQTT connection, and its stored form. It belongs to whichever connection holds it. */
final class Session {
    static final long NEVER = 0xFFFFFFFFL;

    // A stored key is the client id, a NUL, and one of these with the rest of the key.
    private static final String HEAD = "";
    private static final char SUBSCRIPTION = 's';
    private static final char FLIGHT = 'o';
    private static final char RECEIVED = 'i';

    /** The queue is the durable subscription or group that keeps its events, or empty. */
    record Subscription(
            String written,
            TopicFilter filter,
            int qos,
            boolean noLocal,
            boolean retainAsPublished,
            int identifier,
            String queue) {}

    /** Where a stored event is. */
    record Origin(String queue, long offset) {}

    /** An outgoing message that has not been acknowledged. */
    static final class Flight {
        final int packetId;
        final int qos;

        /** Null for an event that the broker does not keep for this client. */
        final @Nullable Origin origin;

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

    final Map<String, Subscription> subscriptions = new LinkedHashMap<>();
    final Map<Integer, Flight> flights = new LinkedHashMap<>();

    /** The packet ids of QoS 2 events that have been taken and not yet released. */
    final Set<Integer> received = new HashSet<>();

    long expirySeconds;
    long leftAtMillis;
    boolean isStored;

    Session(String clientId, String owner, long publisherId) {
        this.clientId = clientId;
        this.owner = owner;
        this.publisherId = publisherId;
    }

    /** Reads the stored sessions. A session's head comes first among its keys, and keys without a head are passed over. */
    static Collection<Session> loadAll(QueueService store) {
        Map<String, Session> sessions = new HashMap<>();
        store.loadSessionState(MqttProvider.NAME, (key, value) -> {
            String[] parts = key.split("\0", 2);
            if (parts[1].equals(HEAD)) {
                Session session = new Session(parts[0], value.text(), value.number());
                session.expirySeconds = value.number();
                session.leftAtMillis = value.number();
                session.isStored = true;
                sessions.put(parts[0], session);
            } else if (sessions.containsKey(parts[0])) {
                sessions.get(parts[0]).read(parts[1].charAt(0), parts[1].substring(1), value);
            }
        });
        return sessions.values();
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
        return change(
                SUBSCRIPTION + written,
                is == null
                        ? null
                        : new RecordWriter()
                                .text(is.filter().share())
                                .text(is.filter().pattern())
                                .text(is.filter().selector())
                                .number(is.qos())
                                .flag(is.noLocal())
                                .flag(is.retainAsPublished())
                                .number(is.identifier())
                                .text(is.queue()));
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

    private void read(char kind, String rest, RecordReader value) {
        if (kind == SUBSCRIPTION) {
            TopicFilter filter = new TopicFilter(value.text(), value.text(), value.text());
            subscriptions.put(
                    rest,
                    new Subscription(
                            rest,
                            filter,
                            value.intNumber(),
                            value.flag(),
                            value.flag(),
                            value.intNumber(),
                            value.text()));
        } else if (kind == FLIGHT) {
            Flight flight =
                    new Flight(Integer.parseInt(rest), value.intNumber(), new Origin(value.text(), value.number()));
            flight.isReleased = value.flag();
            flights.put(flight.packetId, flight);
        } else {
            received.add(Integer.valueOf(rest));
        }
    }

    private SessionStateStore.Change change(String key, @Nullable RecordWriter value) {
        return new SessionStateStore.Change(
                MqttProvider.NAME, clientId + "\0" + key, value == null ? null : value.toArray());
    }
}
