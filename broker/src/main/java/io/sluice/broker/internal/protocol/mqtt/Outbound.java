package io.sluice.broker.internal.protocol.mqtt;

import static java.util.Objects.requireNonNull;

import io.netty.handler.codec.mqtt.MqttFixedHeader;
import io.netty.handler.codec.mqtt.MqttMessageType;
import io.netty.handler.codec.mqtt.MqttQoS;
import io.sluice.broker.internal.delivery.Delivery;
import io.sluice.broker.internal.event.MessageProperties;
import io.sluice.broker.internal.event.OffsetAndFlags;
import io.sluice.broker.internal.metrics.Meters;
import io.sluice.broker.internal.protocol.OutboundFrame;
import io.sluice.broker.internal.protocol.ProtocolConnection;
import io.sluice.broker.internal.queue.Disposition;
import io.sluice.broker.internal.queue.QueueConsumer;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.session.ClientSession;
import io.sluice.core.internal.util.Ints;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The events that an MQTT client is sent, until it has acknowledged them. */
final class Outbound {
    private static final int MAX_IN_FLIGHT = 4096;
    private static final int MAX_PACKET_ID = 65_535;

    // The window while the buffers of all connections are full, and while the memory for stored sessions is.
    private static final int WINDOW_WHEN_BUFFERS_FULL = 32;
    private static final int WINDOW_WHEN_SESSIONS_FULL = 4;

    private final ProtocolConnection connection;
    private final ClientSession client;
    private final Session session;
    private final SessionWriter state;
    private final Packets packets;
    private final MqttSubscriptions subscriptions;
    private final long window;
    private final Meters meters;
    private final Clock clock;

    /** The flights of earlier connections. Their queues deliver them again, and they keep their packet ids [MQTT-4.4.0-1]. */
    private final Map<Session.Origin, Session.Flight> resumed = new HashMap<>();

    private final String sessionQueue;

    private int inFlight;
    private int lastPacketId;

    Outbound(
            ProtocolConnection connection,
            ClientSession client,
            Session session,
            SessionWriter state,
            Packets packets,
            MqttSubscriptions subscriptions,
            long receiveMaximum,
            Meters meters,
            Clock clock) {
        this.connection = connection;
        this.client = client;
        this.session = session;
        this.state = state;
        this.packets = packets;
        this.meters = meters;
        this.clock = clock;
        this.subscriptions = subscriptions;
        this.sessionQueue = SessionQueues.queueOf(session);
        this.window = Math.min(MAX_IN_FLIGHT, receiveMaximum);
    }

    void resume() {
        // Where the events of each name are now. A flight from format 1 names what has become a binding.
        Map<String, String> queues = new HashMap<>(Map.of(sessionQueue, sessionQueue));
        session.subscriptions().stream()
                .filter(each -> each.isBinding() || each.hasOwnQueue())
                .forEach(each -> queues.put(each.queue(), each.isBinding() ? sessionQueue : each.queue()));
        for (Session.Flight flight : session.flights()) {
            flight.isSent = flight.isReleased;
            flight.consumer = null;
            if (flight.isReleased) {
                inFlight++;
                connection.send(packets.reply(MqttMessageType.PUBREL, flight.packetId, 0, null));
            } else if (flight.origin != null && queues.containsKey(flight.origin.queue())) {
                flight.origin =
                        new Session.Origin(requireNonNull(queues.get(flight.origin.queue())), flight.origin.offset());
                // In format 1, overlapping subscriptions each had a copy. The one of the higher QoS is sent again.
                resumed.merge(flight.origin, flight, (one, other) -> {
                    abandon(one.qos >= other.qos ? other : one);
                    return one.qos >= other.qos ? one : other;
                });
            } else {
                forget(flight);
            }
        }
    }

    boolean hasRoom(boolean areBuffersFull) {
        return inFlight < window
                && (inFlight < WINDOW_WHEN_BUFFERS_FULL || !areBuffersFull)
                && (inFlight < WINDOW_WHEN_SESSIONS_FULL || !session.lacksRoomForFlights())
                && (session.flightCount() < MAX_PACKET_ID || !resumed.isEmpty());
    }

    /** Those of a stored session are charged with it, since they outlast the connection. */
    long bytesOfFlights() {
        return session.isStored() ? 0 : (long) inFlight * Session.FLIGHT_BYTES;
    }

    /** One message for all the subscriptions of the delivery, at the highest of their QoS. */
    void deliver(Delivery delivery) {
        MessageProperties properties = delivery.properties();
        boolean isRetainedMessage = delivery.has(OffsetAndFlags.RETAINED_MESSAGE);
        boolean isFromQueue = delivery.isFromStore() && !isRetainedMessage;
        boolean isFromSessionQueue = delivery.id(0) == MqttSubscriptions.QUEUE_ID;
        Session.Origin origin = isFromSessionQueue ? new Session.Origin(sessionQueue, delivery.offset()) : null;
        int qos = -1;
        boolean retain = isRetainedMessage;
        Ints identifiers = new Ints(0);
        String joined = "";

        for (Session.Subscription subscription : subscriptions.of(delivery)) {
            if (subscription.noLocal() && properties.publisher() == session.publisherId) {
                continue;
            }
            qos = Math.max(qos, Math.min(subscription.qos(), properties.qos()));
            retain |= subscription.retainAsPublished() && properties.retain();
            if (subscription.identifier() != 0) {
                identifiers.add(subscription.identifier());
            }
            joined = subscription.filter().joined();
            if (isFromQueue && !isFromSessionQueue) {
                origin = new Session.Origin(joined.isEmpty() ? subscription.queue() : joined, delivery.offset());
            }
        }
        QueueConsumer consumer = isFromQueue ? client.consumer(delivery.id(0)) : null;
        Session.Flight earlier = origin == null ? null : resumed.remove(origin);
        if (origin != null && earlier == null && !resumed.isEmpty()) {
            abandonBefore(origin);
        }
        boolean hasExpired =
                properties.expiresAtMillis() != 0 && properties.expiresAtMillis() <= clock.currentTimeMillis();
        boolean isSent = false;
        if (earlier != null || (qos >= 0 && !hasExpired)) {
            Session.Flight flight =
                    earlier != null ? earlier : qos == 0 ? null : new Session.Flight(freePacketId(), qos, origin);
            MqttFixedHeader header = new MqttFixedHeader(
                    MqttMessageType.PUBLISH,
                    earlier != null,
                    MqttQoS.valueOf(flight == null ? 0 : flight.qos),
                    retain,
                    0);
            OutboundFrame message = packets.publish(
                    isFromSessionQueue ? delivery.withoutMatches() : delivery,
                    properties,
                    header,
                    flight == null ? 0 : flight.packetId,
                    identifiers);
            if (message == null && !joined.isEmpty()) {
                // A managed queue does not lose an event to one consumer's limit. Another may take it.
                client.settle(consumer, delivery.offset(), Disposition.FAILED);
                return;
            }
            isSent = send(message, flight, consumer);
        } else if (qos >= 0) {
            meters.dropped.add("expired", 1);
        }
        if (!isSent) {
            client.settle(consumer, delivery.offset(), Disposition.ACCEPTED);
        }
    }

    /** Takes a PUBACK, PUBREC or PUBCOMP. */
    void onReply(MqttMessageType type, int packetId, boolean isFailure) {
        Session.Flight flight = session.flight(packetId);
        if (flight == null && type == MqttMessageType.PUBREC && !isFailure) {
            connection.send(packets.reply(MqttMessageType.PUBREL, packetId, Violation.UNKNOWN_PACKET_ID, null));
        }
        // One from an earlier connection will be sent again, and answered again.
        if (flight == null || !flight.isSent) {
            return;
        }
        Violation.check(
                type == MqttMessageType.PUBACK
                        ? flight.qos == 1
                        : flight.qos == 2 && (type == MqttMessageType.PUBREC || flight.isReleased),
                Violation.PROTOCOL_ERROR,
                type + " does not answer packet " + packetId);
        // The settlement shares a commit with the change of state that follows it.
        client.settle(flight.consumer, flight.origin == null ? 0 : flight.origin.offset(), Disposition.ACCEPTED);
        flight.consumer = null;
        if (type == MqttMessageType.PUBREC && !isFailure) {
            release(flight);
        } else {
            forget(flight);
            inFlight--;
            connection.writeSoon();
        }
    }

    /** A queue keeps its order, so the events before this one that have not come again were dropped or purged. */
    private void abandonBefore(Session.Origin current) {
        List<Session.Origin> gone = resumed.keySet().stream()
                .filter(origin -> origin.queue().equals(current.queue()) && origin.offset() < current.offset())
                .toList();
        gone.forEach(origin -> abandon(requireNonNull(resumed.remove(origin))));
    }

    /** For a flight of an earlier connection that is not sent again. At QoS 2, the client may be holding its packet id. */
    private void abandon(Session.Flight flight) {
        if (flight.qos == 2) {
            flight.isSent = true;
            inFlight++;
            release(flight);
        } else {
            forget(flight);
        }
    }

    private void release(Session.Flight flight) {
        flight.isReleased = true;
        state.writeThenSend(
                () -> session.flightChange(flight.packetId),
                packets.reply(MqttMessageType.PUBREL, flight.packetId, 0, null));
    }

    private void forget(Session.Flight flight) {
        session.removeFlight(flight.packetId);
        state.write(() -> session.flightChange(flight.packetId));
    }

    /** Says whether an answer is awaited. */
    private boolean send(
            @Nullable OutboundFrame message, Session.@Nullable Flight flight, @Nullable QueueConsumer consumer) {
        if (message == null) {
            meters.dropped.add("too_large", 1);
        }
        if (message == null || flight == null) {
            if (message != null) {
                connection.send(message);
            } else if (flight != null && session.removeFlight(flight.packetId)) {
                state.write(() -> session.flightChange(flight.packetId));
            }
            return false;
        }
        flight.isSent = true;
        flight.consumer = consumer;
        inFlight++;
        session.putFlight(flight);
        if (flight.qos == 2) {
            state.writeThenSend(() -> session.flightChange(flight.packetId), message);
        } else {
            state.write(() -> session.flightChange(flight.packetId));
            connection.send(message);
        }
        return true;
    }

    private int freePacketId() {
        Violation.check(session.flightCount() < MAX_PACKET_ID, Violation.QUOTA_EXCEEDED, "every packet id is in use");
        do {
            lastPacketId = lastPacketId % MAX_PACKET_ID + 1;
        } while (session.flight(lastPacketId) != null);
        return lastPacketId;
    }
}
