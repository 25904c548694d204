package io.sluice.broker.internal.protocol.mqtt;

import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.mqtt.MqttMessageType;
import io.netty.handler.codec.mqtt.MqttProperties;
import io.sluice.broker.internal.protocol.ProtocolConnection;
import io.sluice.broker.internal.session.InputBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Gives Netty's decoder only whole packets, and only those whose decoded form is bounded. That decoder makes objects of
 * over 100 bytes from a property or a topic filter of 4.
 */
final class PacketFramer implements InputBuffer.Framer {
    static final int MAX_ITEMS = 65_536;

    private static final int ITEM_BYTES = 160;
    private static final int MAX_LENGTH_BYTES = 4;
    private static final int WILL_FLAG = 4;
    private static final int QOS_BITS = 6;

    /** A Mosquitto bridge sets this bit of the protocol level. */
    private static final int BRIDGE_FLAG = 0x80;

    private final int maxFrameBytes;
    private boolean hasConnect;
    private boolean isV5;
    private boolean isBridge;
    private int packetBytes;

    /** The properties and topic filters of the last packet. */
    private int items;

    PacketFramer(int maxFrameBytes) {
        this.maxFrameBytes = maxFrameBytes;
    }

    @Override
    public @Nullable Object next(ByteBuf in) {
        int start = in.readerIndex();
        int headerBytes = headerBytes(in);
        if (headerBytes == 0) {
            return null;
        }
        int length = varint(in.skipBytes(1));
        in.readerIndex(start);
        if (length > maxFrameBytes) {
            throw new Violation(
                    Violation.TOO_LARGE,
                    "a packet of " + length + " bytes is above the limit of " + maxFrameBytes + " (max-frame)");
        }
        if (!hasConnect) {
            ProtocolConnection.checkHandshakeSize(Math.min(length, in.readableBytes()));
        }
        packetBytes = headerBytes + length;
        if (in.readableBytes() < packetBytes) {
            return null;
        }
        items = 0;
        try {
            countItems(in.getUnsignedByte(start), in.slice(start + headerBytes, length));
        } catch (IndexOutOfBoundsException cutShort) {
            // The decoder stops at the same place, and says what is wrong.
        }
        hasConnect = true;
        return in.readRetainedSlice(packetBytes);
    }

    @Override
    public int decodedBytes() {
        return packetBytes + ITEM_BYTES * items;
    }

    /** Once the CONNECT has been read. */
    boolean isBridge() {
        return isBridge;
    }

    /** The size of the fixed header, or 0 until all of it has come. */
    private static int headerBytes(ByteBuf in) {
        for (int i = 1; i < in.readableBytes(); i++) {
            if (in.getByte(in.readerIndex() + i) >= 0) {
                return i + 1;
            }
            Violation.check(
                    i < MAX_LENGTH_BYTES,
                    Violation.MALFORMED,
                    "a packet is not valid: its length has more than 4 bytes");
        }
        return 0;
    }

    private void countItems(int firstByte, ByteBuf packet) {
        int type = firstByte >> 4;
        if (type == MqttMessageType.CONNECT.value()) {
            int level = skipText(packet).readUnsignedByte();
            isV5 = level == 5;
            isBridge = level == (BRIDGE_FLAG | 3) || level == (BRIDGE_FLAG | 4);
            if (isBridge) {
                // The decoder knows only the plain levels.
                packet.setByte(packet.readerIndex() - 1, level & ~BRIDGE_FLAG);
            }
            boolean hasWill = (packet.readByte() & WILL_FLAG) != 0;
            skipText(countProperties(packet.skipBytes(Short.BYTES)));
            if (hasWill) {
                countProperties(packet);
            }
        } else if (type == MqttMessageType.PUBLISH.value()) {
            countProperties(skipText(packet).skipBytes((firstByte & QOS_BITS) == 0 ? 0 : Short.BYTES));
        } else if (type == MqttMessageType.SUBSCRIBE.value() || type == MqttMessageType.UNSUBSCRIBE.value()) {
            countProperties(packet.skipBytes(Short.BYTES));
            for (int optionBytes = type == MqttMessageType.SUBSCRIBE.value() ? 1 : 0;
                    packet.isReadable();
                    countItem()) {
                skipText(packet).skipBytes(optionBytes);
            }
        } else if (type >= MqttMessageType.DISCONNECT.value() && packet.isReadable()) {
            countProperties(packet.skipBytes(1));
        } else if (type >= MqttMessageType.PUBACK.value() && type <= MqttMessageType.PUBCOMP.value()) {
            if (packet.readableBytes() > Short.BYTES + 1) {
                countProperties(packet.skipBytes(Short.BYTES + 1));
            }
        } else {
            // What is left is either empty, or a packet that only a broker sends.
            Violation.check(
                    packet.readableBytes() <= MAX_ITEMS,
                    Violation.PROTOCOL_ERROR,
                    "a client does not send such a packet");
        }
    }

    private ByteBuf countProperties(ByteBuf packet) {
        int length = isV5 ? varint(packet) : 0;
        long seen = 0;
        for (int end = packet.readerIndex() + length; packet.readerIndex() < end; countItem()) {
            int id = varint(packet);
            // The decoder would keep the last in silence. It refuses the ids that MQTT does not have.
            long bit = id == MqttProperties.USER_PROPERTY || id >= Long.SIZE ? 0 : 1L << id;
            if ((seen & bit) != 0) {
                throw new Violation(
                        Violation.PROTOCOL_ERROR,
                        "a packet has the property 0x" + Integer.toHexString(id) + " more than once");
            }
            seen |= bit;
            switch (id) {
                case MqttProperties.USER_PROPERTY -> skipText(skipText(packet));
                case MqttProperties.SUBSCRIPTION_IDENTIFIER -> varint(packet);
                case MqttProperties.CONTENT_TYPE,
                        MqttProperties.RESPONSE_TOPIC,
                        MqttProperties.CORRELATION_DATA,
                        MqttProperties.ASSIGNED_CLIENT_IDENTIFIER,
                        MqttProperties.AUTHENTICATION_METHOD,
                        MqttProperties.AUTHENTICATION_DATA,
                        MqttProperties.RESPONSE_INFORMATION,
                        MqttProperties.SERVER_REFERENCE,
                        MqttProperties.REASON_STRING -> skipText(packet);
                case MqttProperties.PUBLICATION_EXPIRY_INTERVAL,
                        MqttProperties.SESSION_EXPIRY_INTERVAL,
                        MqttProperties.WILL_DELAY_INTERVAL,
                        MqttProperties.MAXIMUM_PACKET_SIZE -> packet.skipBytes(Integer.BYTES);
                case MqttProperties.SERVER_KEEP_ALIVE,
                        MqttProperties.RECEIVE_MAXIMUM,
                        MqttProperties.TOPIC_ALIAS_MAXIMUM,
                        MqttProperties.TOPIC_ALIAS -> packet.skipBytes(Short.BYTES);
                default -> packet.skipBytes(1);
            }
        }
        return packet;
    }

    private void countItem() {
        if (++items > MAX_ITEMS) {
            throw new Violation(
                    Violation.TOO_LARGE,
                    "a packet has more than the limit of " + MAX_ITEMS + " properties and topic filters");
        }
    }

    private static ByteBuf skipText(ByteBuf packet) {
        return packet.skipBytes(packet.readUnsignedShort());
    }

    private static int varint(ByteBuf packet) {
        int value = 0;
        for (int i = 0, next = -1; i < MAX_LENGTH_BYTES && next < 0; i++) {
            next = packet.readByte();
            value |= (next & 0x7F) << (7 * i);
        }
        return value;
    }
}
