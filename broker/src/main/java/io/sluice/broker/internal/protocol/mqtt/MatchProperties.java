package io.sluice.broker.internal.protocol.mqtt;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.handler.codec.mqtt.MqttProperties;
import io.sluice.broker.internal.event.MatchList;
import io.sluice.broker.internal.protocol.FrameEncoder;
import io.sluice.broker.internal.protocol.MatchJson;
import java.nio.ByteBuffer;
import java.util.List;

/** A match list as the user properties of an MQTT 5 PUBLISH. A long one is repeated, each time with a whole JSON value. */
final class MatchProperties {
    private final MatchList matches;
    private final List<MatchJson.Part> ids;
    private final List<MatchJson.Part> payloads;

    MatchProperties(MatchList matches, int maxTextBytes) {
        this.matches = matches;
        this.ids = MatchJson.IDS.split(matches, maxTextBytes);
        this.payloads = matches.showsPayloads() ? MatchJson.PAYLOADS.split(matches, maxTextBytes) : List.of();
    }

    /** Whether a header of that name could pass for one of these. */
    static boolean isReserved(ByteBuffer name) {
        int length = name.remaining();
        if (length != MatchJson.MATCHES_HEADER.length() && length != MatchJson.PAYLOADS_HEADER.length()) {
            return false;
        }
        String text = new String(name.array(), name.arrayOffset() + name.position(), length, UTF_8);
        return text.equalsIgnoreCase(MatchJson.MATCHES_HEADER) || text.equalsIgnoreCase(MatchJson.PAYLOADS_HEADER);
    }

    /** What {@link #writeTo} writes, without another pass over the list. */
    long length() {
        return lengthOf(MatchJson.MATCHES_HEADER, ids) + lengthOf(MatchJson.PAYLOADS_HEADER, payloads);
    }

    void writeTo(FrameEncoder out) {
        write(MatchJson.MATCHES_HEADER, MatchJson.IDS, ids, out);
        write(MatchJson.PAYLOADS_HEADER, MatchJson.PAYLOADS, payloads, out);
    }

    private void write(String name, MatchJson json, List<MatchJson.Part> parts, FrameEncoder out) {
        MatchList.Cursor cursor = matches.cursor();
        out.repeat(parts.size(), i -> {
            out.varint(MqttProperties.USER_PROPERTY).number(name.length(), 2).text(name);
            json.write(cursor, parts.get(i).matches(), out.number(parts.get(i).bytes(), 2));
        });
    }

    private static long lengthOf(String name, List<MatchJson.Part> parts) {
        return parts.stream()
                .mapToLong(part -> 1L + 2 + name.length() + 2 + part.bytes())
                .sum();
    }
}
