package io.sluice.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

/** Packets of MQTT 5. Their parts are strings with a character for each byte. */
final class MqttBytes {
    static final int CLEAN_START = 2;
    static final int WILL = 4;

    /** The property of a session that outlasts its connection by an hour. */
    static final String LASTING = "\21\0\0\16\20";

    private MqttBytes() {}

    static byte[] connect(int flags, String properties, String clientId, String will) {
        return packet(0x10, text("MQTT") + "\5" + (char) flags + "\0\0" + sized(properties) + text(clientId) + will);
    }

    static String will(String topic, String properties, String body) {
        return sized(properties) + text(topic) + text(body);
    }

    /** At QoS 1. */
    static byte[] publish(String topic, String properties, String body) {
        return packet(0x32, text(topic) + "\0\1" + sized(properties) + body);
    }

    /** At QoS 1. */
    static byte[] subscribe(String... filters) {
        StringBuilder content = new StringBuilder("\0\1\0");
        for (String filter : filters) {
            content.append(text(filter)).append('\1');
        }
        return packet(0x82, content.toString());
    }

    static byte[] unsubscribe(String packetId, String filter) {
        return packet(0xA2, packetId + "\0" + text(filter));
    }

    static String userProperty(String name, String value) {
        return "\46" + text(name) + text(value);
    }

    static String topicAlias(int alias) {
        return "\43\0" + (char) alias;
    }

    private static byte[] packet(int firstByte, String content) {
        return ((char) firstByte + sized(content)).getBytes(ISO_8859_1);
    }

    private static String text(String text) {
        return "" + (char) (text.length() >> 8) + (char) (text.length() & 0xFF) + text;
    }

    private static String sized(String content) {
        StringBuilder length = new StringBuilder();
        int rest = content.length();
        for (; rest > 0x7F; rest >>= 7) {
            length.append((char) ((rest & 0x7F) | 0x80));
        }
        return length.append((char) rest) + content;
    }
}
