package io.sluice.broker.internal.protocol.mqtt;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.netty.handler.codec.TooLongFrameException;
import io.netty.handler.codec.mqtt.MqttConnectMessage;
import io.netty.handler.codec.mqtt.MqttConnectPayload;
import io.netty.handler.codec.mqtt.MqttConnectVariableHeader;
import io.netty.handler.codec.mqtt.MqttIdentifierRejectedException;
import io.netty.handler.codec.mqtt.MqttMessage;
import io.netty.handler.codec.mqtt.MqttMessageIdVariableHeader;
import io.netty.handler.codec.mqtt.MqttMessageType;
import io.netty.handler.codec.mqtt.MqttProperties;
import io.netty.handler.codec.mqtt.MqttPubReplyMessageVariableHeader;
import io.netty.handler.codec.mqtt.MqttPublishMessage;
import io.netty.handler.codec.mqtt.MqttReasonCodeAndPropertiesVariableHeader;
import io.netty.handler.codec.mqtt.MqttSubscribeMessage;
import io.netty.handler.codec.mqtt.MqttUnacceptableProtocolVersionException;
import io.netty.handler.codec.mqtt.MqttUnsubscribeMessage;
import io.sluice.broker.internal.delivery.Delivery;
import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.limits.SubscriptionQuota;
import io.sluice.broker.internal.metrics.Meters;
import io.sluice.broker.internal.protocol.ClientMemory;
import io.sluice.broker.internal.protocol.ProtocolConnection;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.session.ConnectionServices;
import io.sluice.broker.internal.session.InputBuffer;
import io.sluice.broker.internal.session.PendingConnection;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.Credentials;
import org.jspecify.annotations.Nullable;

/** One MQTT client: its CONNECT, its will, and its end. */
final class MqttConnection extends ProtocolConnection implements MqttSessions.Claimant {
    static final int MAX_CLIENT_ID_CHARACTERS = 1024;
    private static final int KEEP_ALIVE_CHECKS = 6;

    /** Netty's decoder leaves a longer one out. */
    private static final int MAX_WILL_TOPIC_BYTES = 32_767;

    private record Parts(Session held, Inbound inbound, Outbound outbound, MqttSubscriptions subscriptions) {}

    private final PacketFramer framer;
    private final InputBuffer input;
    private final SubscriptionQuota.Account account;
    private final MqttSessions sessions;
    private final SessionQueues sessionQueues;
    private final Wills wills;
    private final Limits limits;
    private final Meters meters;
    private final Clock clock;
    private Packets packets;

    /** Until the session has been granted. */
    private @Nullable MqttConnectMessage connect;

    private int connectBytes;

    /** Charged from the login on. Whoever ends up with the will closes it. */
    private @Nullable ClientMemory willMemory;

    private @Nullable Parts parts;
    private @Nullable Will will;
    private @Nullable Violation violation;
    private boolean wantsCleanStart;
    private boolean wantsStoredSession;
    private boolean isConnected;
    private boolean hasSaidGoodbye;

    MqttConnection(
            PendingConnection pending,
            PacketFramer framer,
            InputBuffer input,
            ConnectionServices services,
            SubscriptionQuota.Account account,
            MqttSessions sessions,
            SessionQueues sessionQueues,
            Wills wills,
            Limits limits,
            Meters meters,
            Clock clock) {
        super(MqttProvider.NAME, pending, input, services, account);
        cursor.leaveRepliesAsProperties();
        this.input = input;
        this.framer = framer;
        this.wills = wills;
        this.account = account;
        this.sessions = sessions;
        this.sessionQueues = sessionQueues;
        this.limits = limits;
        this.meters = meters;
        this.clock = clock;
        this.packets = new Packets(false, MqttProperties.NO_PROPERTIES, clock);
    }

    @Override
    public boolean wantsCleanStart() {
        return wantsCleanStart;
    }

    @Override
    public boolean wantsStoredSession() {
        return wantsStoredSession;
    }

    @Override
    public void onGranted(Session granted, boolean isPresent) {
        execute(() -> {
            if (session.isClosed()) {
                granted.expirySeconds = isPresent ? granted.expirySeconds : 0;
                sessions.leave(granted, null);
            } else {
                begin(requireNonNull(connect), granted, isPresent);
            }
        });
    }

    @Override
    public void onTakenOver() {
        execute(() -> {
            violation = new Violation(
                    isConnected ? Violation.TAKEN_OVER : Violation.UNSPECIFIED,
                    "another connection has taken the client id over");
            abort(new SluiceException(Code.CONFLICT, false, String.valueOf(violation.getMessage())));
        });
    }

    @Override
    protected void receive(Object decoded) {
        MqttMessage message = (MqttMessage) decoded;
        if (message.decoderResult().isFailure()) {
            throw malformed(message.decoderResult().cause());
        }
        MqttMessageType type = message.fixedHeader().messageType();
        Violation.check(
                (type == MqttMessageType.CONNECT) == (parts == null),
                Violation.PROTOCOL_ERROR,
                "CONNECT must come first, and only once");
        if (parts == null) {
            connect((MqttConnectMessage) message);
            return;
        }
        switch (type) {
            case PUBLISH -> parts.inbound().publish((MqttPublishMessage) message);
            case PUBREL ->
                parts.inbound().release(((MqttMessageIdVariableHeader) message.variableHeader()).messageId());
            case PUBACK, PUBREC, PUBCOMP ->
                parts.outbound()
                        .onReply(
                                type,
                                ((MqttMessageIdVariableHeader) message.variableHeader()).messageId(),
                                message.variableHeader() instanceof MqttPubReplyMessageVariableHeader reply
                                        && reply.reasonCode() < 0);
            case SUBSCRIBE -> parts.subscriptions().subscribe((MqttSubscribeMessage) message, input.messageBytes());
            case UNSUBSCRIBE ->
                parts.subscriptions().unsubscribe((MqttUnsubscribeMessage) message, input.messageBytes());
            case PINGREQ -> send(MqttMessage.PINGRESP);
            case DISCONNECT -> disconnect(message, parts.held());
            default -> throw new Violation(Violation.PROTOCOL_ERROR, "a client does not send " + type + " here");
        }
    }

    @Override
    protected void deliver(Delivery delivery) {
        requireNonNull(parts).outbound().deliver(delivery);
    }

    @Override
    protected int subscriptionCount() {
        Parts now = parts;
        return now == null ? 0 : now.held().subscriptionCount();
    }

    @Override
    protected boolean replacesConnectionOf(User user) {
        return sessions.isHeldBy(requireNonNull(connect).payload().clientIdentifier(), user);
    }

    @Override
    protected boolean mayDeliver() {
        return parts == null || parts.outbound().hasRoom(outbox.isMemoryExhausted());
    }

    @Override
    protected long unacknowledgedBytes() {
        return parts == null ? 0 : parts.outbound().bytesOfFlights();
    }

    @Override
    protected long unfinishedBytes() {
        return super.unfinishedBytes()
                + (parts == null ? connectBytes : parts.subscriptions().unfinishedBytes());
    }

    @Override
    protected boolean hasSaidGoodbye() {
        return hasSaidGoodbye;
    }

    @Override
    protected void fail(Throwable error) {
        if (error instanceof Violation broken && !session.isClosed()) {
            violation = broken;
            stopReading();
            abortAfterResponses(new SluiceException(
                    broken.code == Violation.TOO_LARGE ? Code.TOO_LARGE : Code.PROTOCOL_ERROR,
                    false,
                    String.valueOf(broken.getMessage())));
        } else if (!(error instanceof Violation)) {
            super.fail(error);
        }
    }

    @Override
    protected @Nullable Object closeFrame(@Nullable SluiceException reason) {
        if (reason == null) {
            return null;
        }
        int code = violation != null
                ? violation.code
                : isClosedOnRequest() && isConnected
                        ? Violation.ADMINISTRATIVE_ACTION
                        : Violation.codeOf(reason, isConnected);
        if (isConnected) {
            return packets.isV5 ? packets.disconnect(code, String.valueOf(reason.getMessage())) : null;
        }
        // Before version 5, a CONNECT that breaks the rules gets no answer.
        boolean isAnswered = code == Violation.UNSUPPORTED_VERSION
                || code == Violation.BAD_CLIENT_ID
                || (connectBytes > 0 && (packets.isV5 || violation == null));
        return isAnswered ? packets.connAck(code, false, packets.reason(reason.getMessage(), 0)) : null;
    }

    @Override
    protected void onSessionClosed() {
        if (will != null && !isConnected) {
            wills.forget(will);
        }
        // A broker that is stopping leaves the will in the store, and publishes it when it starts again.
        Will owed = isBrokerStopping() || !isConnected ? null : will;
        if (owed == null && willMemory != null) {
            willMemory.close();
        }
        will = null;
        // The socket may linger for a minute, and must not keep what is no longer charged.
        connect = null;
        if (parts != null) {
            Session held = parts.held();
            parts = null;
            // By way of this thread, on which the answers to its last publishes still touch the session.
            session.afterEarlierWork(() -> execute(() -> sessions.leave(held, owed)));
        }
    }

    private void connect(MqttConnectMessage message) {
        MqttConnectVariableHeader header = message.variableHeader();
        MqttConnectPayload payload = message.payload();
        MqttProperties properties = header.properties();
        connect = message;
        connectBytes = input.messageBytes();
        packets = new Packets(header.version() == 5, properties, clock);
        wantsCleanStart = header.isCleanSession();
        wantsStoredSession = expirySeconds(header) > 0;
        Violation.check(
                header.isWillFlag() ? header.willQos() < 3 : header.willQos() == 0 && !header.isWillRetain(),
                Violation.MALFORMED,
                "the will's flags are not valid");
        Violation.check(
                !header.isWillFlag() || payload.willTopic() != null,
                Violation.BAD_TOPIC,
                "a will's topic has at most " + MAX_WILL_TOPIC_BYTES + " bytes");
        Violation.check(
                packets.isV5 || header.hasUserName() || !header.hasPassword(),
                Violation.MALFORMED,
                "there is a password and no user name");
        Violation.check(
                Packets.number(properties, MqttProperties.RECEIVE_MAXIMUM, 1) > 0
                        && Packets.number(properties, MqttProperties.MAXIMUM_PACKET_SIZE, 1) > 0
                        && Packets.number(properties, MqttProperties.REQUEST_PROBLEM_INFORMATION, 0) <= 1
                        && Packets.number(properties, MqttProperties.REQUEST_RESPONSE_INFORMATION, 0) <= 1,
                Violation.PROTOCOL_ERROR,
                "a property of the CONNECT is out of range");
        Violation.check(
                properties.getProperty(MqttProperties.AUTHENTICATION_METHOD) == null,
                Violation.BAD_AUTHENTICATION_METHOD,
                "this broker has no enhanced authentication; give a password or a token");
        Violation.check(
                Packets.userProperties(properties).stream().noneMatch(pair -> pair.key.matches("selector|\\$where")),
                Violation.IMPLEMENTATION_SPECIFIC,
                "a filter is a user property of SUBSCRIBE, not of CONNECT");
        String clientId = payload.clientIdentifier();
        Violation.check(
                clientId.length() <= MAX_CLIENT_ID_CHARACTERS
                        && (!clientId.isEmpty() || packets.isV5 || header.isCleanSession()),
                Violation.BAD_CLIENT_ID,
                "a client id has at most " + MAX_CLIENT_ID_CHARACTERS + " characters, and a lasting session needs one");
        String secret = header.hasPassword() ? new String(payload.passwordInBytes(), UTF_8) : "";
        logIn(new Credentials(header.hasUserName() ? payload.userName() : "", secret), () -> {
            if (header.isWillFlag()) {
                willMemory = new ClientMemory(account);
                willMemory.reserve((long) Will.OVERHEAD_BYTES + connectBytes);
                SluiceException fault = new Will(clientId, Will.encode(message, "", 1), willMemory)
                        .take(clock)
                        .fault(limits.maxEventBytes(), user());
                if (fault != null) {
                    throw fault;
                }
            }
            pause(true);
            sessions.claim(clientId.isEmpty() ? sessions.newClientId() : clientId, this);
        });
    }

    private void begin(MqttConnectMessage message, Session held, boolean isPresent) {
        MqttConnectVariableHeader header = message.variableHeader();
        connect = null;
        held.expirySeconds = expirySeconds(header);
        if (held.expirySeconds > 0) {
            held.markStored();
        }
        SessionWriter state = new SessionWriter(this, session, held);
        MqttSubscriptions own =
                new MqttSubscriptions(this, session, held, state, packets, sessionQueues, framer.isBridge());
        long receiveMaximum = Packets.number(header.properties(), MqttProperties.RECEIVE_MAXIMUM, Integer.MAX_VALUE);
        Outbound outbound = new Outbound(this, session, held, state, packets, own, receiveMaximum, meters, clock);
        parts = new Parts(held, new Inbound(this, session, held, state, packets, memory), outbound, own);
        if (header.isWillFlag()) {
            will = new Will(
                    held.clientId, Will.encode(message, user().name(), held.publisherId), requireNonNull(willMemory));
            wills.keep(will);
        }
        announce(held.clientId);
        state.writeThenSend(
                held::head,
                packets.connAck(
                        0,
                        isPresent,
                        abilities(held, message.payload().clientIdentifier().isEmpty())));
        reserve().set((Runnable) () -> isConnected = true);
        own.resume();
        outbound.resume();
        if (header.keepAliveTimeSeconds() > 0) {
            keepAlive(
                    1500L * header.keepAliveTimeSeconds() / KEEP_ALIVE_CHECKS,
                    KEEP_ALIVE_CHECKS,
                    "the client has been silent for one and a half times its keep-alive",
                    () -> {});
        }
        pause(false);
    }

    private long expirySeconds(MqttConnectVariableHeader header) {
        return Packets.number(
                header.properties(),
                MqttProperties.SESSION_EXPIRY_INTERVAL,
                packets.isV5 || header.isCleanSession() ? 0 : Session.NEVER);
    }

    private MqttProperties abilities(Session held, boolean isIdAssigned) {
        MqttProperties properties = new MqttProperties();
        properties.add(new MqttProperties.IntegerProperty(MqttProperties.RECEIVE_MAXIMUM, Inbound.RECEIVE_MAXIMUM));
        properties.add(new MqttProperties.IntegerProperty(MqttProperties.TOPIC_ALIAS_MAXIMUM, Inbound.TOPIC_ALIASES));
        properties.add(new MqttProperties.IntegerProperty(MqttProperties.MAXIMUM_PACKET_SIZE, limits.maxFrameBytes()));
        if (isIdAssigned) {
            properties.add(new MqttProperties.StringProperty(MqttProperties.ASSIGNED_CLIENT_IDENTIFIER, held.clientId));
        }
        long expiry = sessions.grantedExpiry(held.expirySeconds);
        if (expiry != held.expirySeconds) {
            properties.add(new MqttProperties.IntegerProperty(MqttProperties.SESSION_EXPIRY_INTERVAL, (int) expiry));
        }
        return properties;
    }

    private void disconnect(MqttMessage message, Session held) {
        int code = 0;
        if (packets.isV5 && message.variableHeader() instanceof MqttReasonCodeAndPropertiesVariableHeader header) {
            long expiry =
                    Packets.number(header.properties(), MqttProperties.SESSION_EXPIRY_INTERVAL, held.expirySeconds);
            Violation.check(
                    expiry == 0 || held.expirySeconds != 0,
                    Violation.PROTOCOL_ERROR,
                    "a session that was to end with its connection cannot be prolonged");
            held.expirySeconds = expiry;
            code = header.reasonCode();
        }
        if (code == 0 && will != null) {
            wills.forget(will);
            will = null;
        }
        hasSaidGoodbye = true;
        stopReading();
        abortAfterResponses(null);
    }

    private static Violation malformed(Throwable cause) {
        int code = cause instanceof MqttUnacceptableProtocolVersionException
                ? Violation.UNSUPPORTED_VERSION
                : cause instanceof MqttIdentifierRejectedException
                        ? Violation.BAD_CLIENT_ID
                        : cause instanceof TooLongFrameException ? Violation.TOO_LARGE : Violation.MALFORMED;
        return new Violation(code, "a packet is not valid: " + cause.getMessage());
    }
}
