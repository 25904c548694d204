package io.sluice.broker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.broker.internal.simulation.EmbeddedClient;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;

/** An MQTT client that shares no code with the broker, and can break the rules. It reads packets as lines of text. */
final class RawMqtt implements AutoCloseable {
    static final int CLEAN = 2;
    static final int RETAIN = 1;

    private static final String[] TYPES = {
        "",
        "",
        "CONNACK",
        "PUBLISH",
        "PUBACK",
        "PUBREC",
        "PUBREL",
        "PUBCOMP",
        "",
        "SUBACK",
        "",
        "UNSUBACK",
        "",
        "PINGRESP",
        "DISCONNECT"
    };

    final int version;

    /** Of the last packet that was read. User properties are joined. */
    final Map<Integer, String> properties = new HashMap<>();

    int packetId;

    private final DataInputStream in;
    private final OutputStream out;

    RawMqtt(int port, int version) throws IOException {
        this.version = version;
        Socket socket = new Socket(InetAddress.getLoopbackAddress(), port);
        socket.setSoTimeout(15_000);
        socket.setTcpNoDelay(true);
        this.in = new DataInputStream(socket.getInputStream());
        this.out = socket.getOutputStream();
    }

    RawMqtt(EmbeddedClient connection, int version) {
        this.version = version;
        this.in = new DataInputStream(connection.input());
        this.out = connection.output();
    }

    /** An Integer is one byte, a Short two, a Long four, a String has its length first, and a byte array goes as it is. */
    static byte[] bytes(Object... fields) {
        ByteBuffer out = ByteBuffer.allocate(1 << 17);
        for (Object field : fields) {
            if (field instanceof String text) {
                out.putShort((short) text.getBytes(UTF_8).length).put(text.getBytes(UTF_8));
            } else if (field instanceof Short number) {
                out.putShort(number);
            } else if (field instanceof Long number) {
                out.putInt(number.intValue());
            } else {
                out.put(field instanceof byte[] raw ? raw : new byte[] {((Integer) field).byteValue()});
            }
        }
        return Arrays.copyOf(out.array(), out.position());
    }

    /** Nothing before version 5. */
    byte[] with(Object... fields) {
        return version == 5 ? sized(bytes(fields)) : new byte[0];
    }

    RawMqtt send(int firstByte, Object... fields) throws IOException {
        out.write(bytes(firstByte, sized(bytes(fields))));
        return this;
    }

    String connect(int flags, int keepAlive, byte[] own, Object... payload) throws IOException {
        return send(0x10, "MQTT", version, flags, (short) keepAlive, own, bytes(payload))
                .next();
    }

    /** To a session that lasts. */
    String resume(String clientId) throws IOException {
        return connect(0, 0, with(0x11, 1000L), clientId);
    }

    String subscribe(String filter, int options, Object... own) throws IOException {
        return send(0x82, (short) 1, with(own), filter, options).next();
    }

    /** Sees a QoS of 1 or 2 through, and returns the first answer. */
    String publish(String topic, String body, int qos, int flags, Object... own) throws IOException {
        send(
                0x30 | qos << 1 | flags,
                topic,
                qos == 0 ? new byte[0] : bytes((short) 9),
                with(own),
                body.getBytes(UTF_8));
        String answer = qos == 0 ? "" : next();
        if (answer.equals("PUBREC")) {
            assertThat(send(0x62, (short) 9).next()).isEqualTo("PUBCOMP");
        }
        return answer;
    }

    /** Leaves, and waits until the broker has closed. */
    void disconnect(Object... fields) throws IOException {
        send(0xE0, fields);
        in.readAllBytes();
        close();
    }

    /** Reads on to the end of the connection. */
    String last() throws IOException {
        String last = "closed";
        for (String packet = next(); !packet.equals("closed"); packet = next()) {
            last = packet;
        }
        return last;
    }

    /** Like {@code PUBLISH topic body 1 retain dup}, {@code SUBACK 80} or {@code closed}. A reason code of 0 is left out. */
    String next() throws IOException {
        ByteBuffer packet;
        int first;
        try {
            first = in.readUnsignedByte();
            int length = 0;
            for (int shift = 0, b = 0x80; b >= 0x80; shift += 7) {
                b = in.readUnsignedByte();
                length |= (b & 0x7F) << shift;
            }
            packet = ByteBuffer.wrap(in.readNBytes(length));
        } catch (EOFException | SocketException e) {
            return "closed";
        }
        properties.clear();
        String type = TYPES[first >> 4];
        if (type.equals("PUBLISH")) {
            String topic = text(packet);
            packetId = (first & 6) == 0 ? 0 : packet.getShort();
            readProperties(packet);
            return "PUBLISH " + topic + " " + UTF_8.decode(packet) + " " + (first >> 1 & 3)
                    + ((first & 1) == 0 ? "" : " retain") + ((first & 8) == 0 ? "" : " dup");
        }
        String present = type.equals("CONNACK") && packet.get() == 1 ? " present" : "";
        packetId = type.matches("PUB.*|.*SUBACK") ? packet.getShort() : 0;
        if (type.endsWith("SUBACK")) {
            readProperties(packet);
            return (type + " "
                            + HexFormat.ofDelimiter(" ").formatHex(packet.array(), packet.position(), packet.limit()))
                    .strip();
        }
        int code = packet.hasRemaining() ? packet.get() & 0xFF : 0;
        readProperties(packet);
        // 0x10 is a success that adds that nobody was subscribed.
        return type + present + (code == 0 || code == 0x10 ? "" : " " + Integer.toHexString(code));
    }

    @Override
    public void close() throws IOException {
        out.close();
    }

    private void readProperties(ByteBuffer packet) {
        int length = version == 5 && packet.hasRemaining() ? varint(packet) : 0;
        for (int end = packet.position() + length; packet.position() < end; ) {
            int id = packet.get();
            String value = switch (id) {
                case 0x02, 0x11, 0x27 -> "" + packet.getInt();
                case 0x13, 0x21, 0x22, 0x23 -> "" + packet.getShort();
                case 0x03, 0x08, 0x09, 0x12, 0x1F -> text(packet);
                case 0x26 -> text(packet) + "=" + text(packet);
                default -> "" + varint(packet);
            };
            properties.merge(id, value, (before, more) -> before + "," + more);
        }
    }

    private static String text(ByteBuffer packet) {
        byte[] text = new byte[packet.getShort() & 0xFFFF];
        packet.get(text);
        return new String(text, UTF_8);
    }

    private static int varint(ByteBuffer packet) {
        byte b = packet.get();
        return b >= 0 ? b : (b & 0x7F) | varint(packet) << 7;
    }

    static byte[] sized(byte[] content) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        int rest = content.length;
        for (; rest > 0x7F; rest >>= 7) {
            out.write(rest | 0x80);
        }
        out.write(rest);
        out.writeBytes(content);
        return out.toByteArray();
    }
}
