package io.sluice.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;

import io.sluice.client.internal.FrameWriter;
import io.sluice.client.internal.Wire;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** What a client sends in each protocol. */
enum ClientBytes {
    NATIVE("\0\0\0\2\10\177") {
        @Override
        byte[] handshake() {
            byte[] hello = new FrameWriter()
                    .begin(Wire.HELLO)
                    .varint(1)
                    .varint(1)
                    .varint(600_000)
                    .end()
                    .toArray();
            return join(List.of(ByteBuffer.allocate(4).putInt(Wire.MAGIC).array(), hello));
        }

        @Override
        byte[] publish(String topic, int headers, String body) {
            FrameWriter frame = new FrameWriter().begin(Wire.PUBLISH).varint(1);
            frame.varint(2).text(topic).varint(headers);
            IntStream.range(0, headers).forEach(i -> frame.text("h" + i).text(""));
            return frame.text(body).end().toArray();
        }

        @Override
        byte[] subscribe(int id, String topic) {
            return new FrameWriter()
                    .begin(Wire.SUBSCRIBE)
                    .varint(id)
                    .text(topic)
                    .text("")
                    .end()
                    .toArray();
        }

        @Override
        byte[] ping() {
            return new FrameWriter().begin(Wire.UNSUBSCRIBE).varint(127).end().toArray();
        }
    },
    MQTT("\177\177\0\21") {
        @Override
        byte[] handshake() {
            return MqttBytes.connect(MqttBytes.CLEAN_START, "", "", "");
        }

        @Override
        byte[] publish(String topic, int headers, String body) {
            return MqttBytes.publish(topic, each(headers, i -> MqttBytes.userProperty("h" + i, "")), body);
        }

        @Override
        byte[] subscribe(int id, String topic) {
            return MqttBytes.subscribe(topic);
        }

        @Override
        byte[] ping() {
            return MqttBytes.unsubscribe("\177\177", "none");
        }
    },
    STOMP("receipt-id:ping") {
        @Override
        byte[] handshake() {
            return bytes("CONNECT\naccept-version:1.2\n\n\0");
        }

        @Override
        byte[] publish(String topic, int headers, String body) {
            return bytes(
                    "SEND\ndestination:/topic/" + topic + each(headers, i -> "\nh" + i + ":") + "\n\n" + body + "\0");
        }

        @Override
        byte[] subscribe(int id, String topic) {
            return bytes("SUBSCRIBE\nid:" + id + "\ndestination:/topic/" + topic + "\n\n\0");
        }

        @Override
        byte[] ping() {
            return bytes("SEND\ndestination:/topic/none\nreceipt:ping\n\n\0");
        }
    },
    /** STOMP inside, with a WebSocket frame for each of its own. */
    WEBSOCKET("receipt-id:ping") {
        @Override
        byte[] handshake() {
            byte[] upgrade = bytes("""
                    GET / HTTP/1.1\r
                    Host: localhost\r
                    Connection: Upgrade\r
                    Upgrade: websocket\r
                    Sec-WebSocket-Version: 13\r
                    Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r
                    \r
                    """);
            return join(List.of(upgrade, binaryFrame(STOMP.handshake())));
        }

        @Override
        byte[] publish(String topic, int headers, String body) {
            return binaryFrame(STOMP.publish(topic, headers, body));
        }

        @Override
        byte[] subscribe(int id, String topic) {
            return binaryFrame(STOMP.subscribe(id, topic));
        }

        @Override
        byte[] ping() {
            return binaryFrame(STOMP.ping());
        }
    },
    HTTP("{\"status\":") {
        @Override
        byte[] handshake() {
            return new byte[0];
        }

        @Override
        byte[] publish(String topic, int headers, String body) {
            return post("/topics/" + topic, each(headers, i -> "Sluice-h" + i + ": 1\r\n"), body);
        }

        @Override
        byte[] subscribe(int id, String topic) {
            return get("/subscribe?topic=" + topic);
        }

        @Override
        byte[] ping() {
            return get("/health");
        }
    };

    /** A part of the answer to {@link #ping}. */
    final String pong;

    ClientBytes(String pong) {
        this.pong = pong;
    }

    abstract byte[] handshake();

    /** An event with that many headers. A native connection can send only one, since all have the same number. */
    abstract byte[] publish(String topic, int headers, String body);

    abstract byte[] subscribe(int id, String topic);

    /** A request that changes nothing, and is answered after all that came before it. */
    abstract byte[] ping();

    /** The handshake, these frames, and a ping. */
    List<byte[]> conversation(List<byte[]> frames) {
        List<byte[]> all = new ArrayList<>(frames);
        all.add(0, handshake());
        all.add(ping());
        return all;
    }

    static byte[] get(String target) {
        return bytes("GET " + target + " HTTP/1.1\r\nHost: localhost\r\n\r\n");
    }

    static byte[] post(String target, String headerLines, String body) {
        return bytes("POST " + target + " HTTP/1.1\r\nHost: localhost\r\n" + headerLines + "Content-Length: "
                + body.length() + "\r\n\r\n" + body);
    }

    static byte[] bytes(String text) {
        return text.getBytes(ISO_8859_1);
    }

    static byte[] join(List<byte[]> parts) {
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        parts.forEach(all::writeBytes);
        return all.toByteArray();
    }

    static String each(int count, IntFunction<String> part) {
        return IntStream.range(0, count).mapToObj(part).collect(joining());
    }

    /** Its mask is zero. */
    private static byte[] binaryFrame(byte[] payload) {
        ByteBuffer head = ByteBuffer.allocate(14).put((byte) 0x82);
        if (payload.length < 126) {
            head.put((byte) (0x80 | payload.length));
        } else if (payload.length < 1 << 16) {
            head.put((byte) 0xFE).putShort((short) payload.length);
        } else {
            head.put((byte) 0xFF).putLong(payload.length);
        }
        head.putInt(0).flip();
        return ByteBuffer.allocate(head.remaining() + payload.length)
                .put(head)
                .put(payload)
                .array();
    }
}
