package io.sluice.broker.internal.mqtt;

import io.netty.handler.codec.mqtt.MqttFixedHeader;
import io.netty.handler.codec.mqtt.MqttMessage;
import io.netty.handler.codec.mqtt.MqttMessageType;
import io.netty.handler.codec.mqtt.MqttQoS;
import io.sluice.broker.internal.adapter.Delivery;
import io.sluice.broker.internal.delivery.Extras;
import io.sluice.broker.internal.delivery.Mark;
import io.sluice.broker.internal.durable.Member;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The events that an MQTT client is sent, until it has acknowledged them. */
final class Outbound {
    private static final int MAX_IN_FLIGHT = 4096;
    private static final int MAX_PACKET_ID = 65_535;

    /** A flight with its key and its entry in the map. */
    private static final int FLIGHT_BYTES = 96;

    private final Link link;
    private final MqttConnection connection;
    private final Session session;
    private final MqttSubscriptions subscriptions;
    private final long window;

    /** The flights of earlier connections. Their backlogs deliver them again, and they keep their packet ids [MQTT-4.4.0-1]. */
    private final Map<Session.Origin, Session.Flight> resumed = new HashMap<>();

    private int inFlight;
    private int lastPacketId;

    Outbound(Link link, MqttSubscriptions subscriptions, long receiveMaximum) {
        this.link = link;
        this.connection = link.connection();
        this.session = link.session();
        this.subscriptions = subscriptions;
        this.window = Math.min(MAX_IN_FLIGHT, receiveMaximum);
    }

    void resume() {
        Set<String> own = session.subscriptions.values().stream()
                .filter(each -> !each.filter().isShared())
                .map(Session.Subscription::backlog)
                .collect(Collectors.toSet());
        for (Session.Flight flight : List.copyOf(session.flights.values())) {
            flight.isSent = flight.isReleased;
            flight.member = null;
            if (flight.isReleased) {
                inFlight++;
                connection.send(link.packets().reply(MqttMessageType.PUBREL, flight.packetId, 0, null));
            } else if (flight.origin != null && own.contains(flight.origin.backlog())) {
                resumed.put(flight.origin, flight);
            } else {
                session.flights.remove(flight.packetId);
                link.write(() -> session.flightNote(flight.packetId), () -> {});
            }
        }
    }

    boolean hasRoom() {
        return inFlight < window && (session.flights.size() < MAX_PACKET_ID || !resumed.isEmpty());
    }

    long bytesOfFlights() {
        return (long) inFlight * FLIGHT_BYTES;
    }

    /** One message for all the subscriptions of the delivery, at the highest of their QoS. */
    void deliver(Delivery delivery) {
        Extras extras = delivery.extras();
        boolean isRetainedMessage = delivery.has(Mark.RETAINED_MESSAGE);
        boolean isFromBacklog = delivery.parcel().isPaced() && !isRetainedMessage;
        Session.Origin origin = null;
        int qos = -1;
        boolean retain = isRetainedMessage;
        List<Integer> identifiers = new ArrayList<>(0);

        for (int i = 0; i < delivery.idCount(); i++) {
            Session.Subscription subscription = subscriptions.inEffect(delivery.id(i));
            if (subscription == null
                    || subscription.filter().hides(delivery)
                    || (subscription.noLocal() && extras.publisher() == session.publisherId)) {
                continue;
            }
            qos = Math.max(qos, Math.min(subscription.qos(), extras.qos()));
            retain |= subscription.retainAsPublished() && extras.retain();
            if (subscription.identifier() != 0) {
                identifiers.add(subscription.identifier());
            }
            origin = isFromBacklog ? new Session.Origin(subscription.backlog(), delivery.offset()) : null;
        }
        Member member = isFromBacklog ? connection.subscriptions.member(delivery.id(0)) : null;
        Session.Flight earlier = origin == null ? null : resumed.remove(origin);
        boolean hasExpired = extras.expiresAtMillis() != 0 && extras.expiresAtMillis() <= System.currentTimeMillis();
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
            isSent = send(
                    link.packets().publish(delivery, extras, header, flight == null ? 0 : flight.packetId, identifiers),
                    flight,
                    member);
        } else if (qos >= 0) {
            connection.hub.meters.dropped.add("expired", 1);
        }
        if (!isSent) {
            connection.settlements.add(member, delivery.offset(), true);
        }
    }

    /** Takes a PUBACK, PUBREC or PUBCOMP. */
    void onReply(MqttMessageType type, int packetId, boolean isFailure) {
        Session.Flight flight = session.flights.get(packetId);
        if (flight == null && type == MqttMessageType.PUBREC && !isFailure) {
            connection.send(link.packets().reply(MqttMessageType.PUBREL, packetId, Violation.UNKNOWN_PACKET_ID, null));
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
        Member member = flight.member;
        long offset = flight.origin == null ? 0 : flight.origin.offset();
        Runnable settle = member == null || !session.isStored ? () -> {} : () -> member.settle(offset, true);
        connection.settlements.add(session.isStored ? null : member, offset, true);
        flight.member = null;
        if (type == MqttMessageType.PUBREC && !isFailure) {
            flight.isReleased = true;
            link.sendAfter(
                    () -> session.flightNote(packetId),
                    settle,
                    link.packets().reply(MqttMessageType.PUBREL, packetId, 0, null));
        } else {
            session.flights.remove(packetId);
            link.write(() -> session.flightNote(packetId), settle);
            inFlight--;
            connection.writeSoon();
        }
    }

    /** Says whether an answer is awaited. */
    private boolean send(@Nullable MqttMessage message, Session.@Nullable Flight flight, @Nullable Member member) {
        if (message == null) {
            connection.hub.meters.dropped.add("too_large", 1);
        }
        if (message == null || flight == null) {
            if (message != null) {
                connection.send(message);
            } else if (flight != null && session.flights.remove(flight.packetId) != null) {
                link.write(() -> session.flightNote(flight.packetId), () -> {});
            }
            return false;
        }
        flight.isSent = true;
        flight.member = member;
        inFlight++;
        session.flights.put(flight.packetId, flight);
        if (flight.qos == 2) {
            link.sendAfter(() -> session.flightNote(flight.packetId), message);
        } else {
            link.write(() -> session.flightNote(flight.packetId), () -> {});
            connection.send(message);
        }
        return true;
    }

    private int freePacketId() {
        Violation.check(session.flights.size() < MAX_PACKET_ID, Violation.QUOTA_EXCEEDED, "every packet id is in use");
        do {
            lastPacketId = lastPacketId % MAX_PACKET_ID + 1;
        } while (session.flights.containsKey(lastPacketId));
        return lastPacketId;
    }
}
