package io.sluice.broker.internal.protocol.mqtt;

import static java.util.Objects.requireNonNull;

import io.netty.handler.codec.mqtt.MqttConnectMessage;
import io.netty.handler.codec.mqtt.MqttConnectPayload;
import io.netty.handler.codec.mqtt.MqttProperties;
import io.sluice.broker.internal.event.InboundMessage;
import io.sluice.broker.internal.protocol.ClientMemory;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.codec.RecordWriter;
import org.jspecify.annotations.Nullable;

/** The event that is published for a client whose connection ends without a DISCONNECT. It is kept in its stored form. */
final class Will {
    /** Its objects, and its place among the sessions. */
    static final int OVERHEAD_BYTES = 384;

    // The kinds of property in the stored form.
    private static final int NUMBER = 0;
    private static final int TEXT = 1;
    private static final int BYTES = 2;
    private static final int USER = 3;

    final String clientId;
    final String owner;
    final long delaySeconds;

    /** Whoever is last to have the will closes it. */
    final ClientMemory memory;

    /** Null once the will has been taken. */
    private byte @Nullable [] stored;

    Will(String clientId, byte[] stored, ClientMemory memory) {
        RecordReader head = new RecordReader(stored);
        this.clientId = clientId;
        this.owner = head.text();
        this.delaySeconds = head.number();
        this.stored = stored;
        this.memory = memory;
    }

    /** The stored form of a CONNECT's will. */
    static byte[] encode(MqttConnectMessage connect, String owner, long publisherId) {
        MqttConnectPayload payload = connect.payload();
        MqttProperties properties = payload.willProperties();
        RecordWriter out = new RecordWriter()
                .text(owner)
                .number(Packets.number(properties, MqttProperties.WILL_DELAY_INTERVAL, 0))
                .number(publisherId)
                .text(payload.willTopic())
                .bytes(payload.willMessageInBytes())
                .number(connect.variableHeader().willQos())
                .flag(connect.variableHeader().isWillRetain());
        for (MqttProperties.MqttProperty<?> property : properties.listAll()) {
            if (property.value() instanceof Integer number) {
                out.number(NUMBER).number(property.propertyId()).number(Integer.toUnsignedLong(number));
            } else if (property.value() instanceof String text) {
                out.number(TEXT).number(property.propertyId()).text(text);
            } else if (property.value() instanceof byte[] bytes) {
                out.number(BYTES).number(property.propertyId()).bytes(bytes);
            }
        }
        Packets.userProperties(properties)
                .forEach(pair -> out.number(USER).text(pair.key).text(pair.value));
        return out.toArray();
    }

    byte[] stored() {
        return requireNonNull(stored, "the will has been taken");
    }

    /**
     * Makes the event, whose lifetime counts from now. The will lets go of its own copy, since only one is charged for.
     * Throws {@link Violation} for a bad property.
     */
    InboundMessage take(Clock clock) {
        RecordReader in = new RecordReader(stored());
        stored = null;
        in.skipBytes();
        in.number();
        long publisherId = in.number();
        String topic = in.text();
        byte[] body = in.bytes();
        int qos = in.intNumber();
        boolean retain = in.flag();
        MqttProperties properties = new MqttProperties();
        while (in.hasMore()) {
            properties.add(
                    switch (in.intNumber()) {
                        case NUMBER -> new MqttProperties.IntegerProperty(in.intNumber(), (int) in.number());
                        case TEXT -> new MqttProperties.StringProperty(in.intNumber(), in.text());
                        case BYTES -> new MqttProperties.BinaryProperty(in.intNumber(), in.bytes());
                        default -> new MqttProperties.UserProperty(in.text(), in.text());
                    });
        }
        return new Packets(true, MqttProperties.NO_PROPERTIES, clock)
                .toMessage(topic, body, properties, qos, retain, publisherId);
    }
}
