package io.sluice.broker.internal.protocol.stomp;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.delivery.Delivery;
import io.sluice.broker.internal.event.MatchList;
import io.sluice.broker.internal.protocol.FrameEncoder;
import io.sluice.broker.internal.protocol.MatchJson;
import io.sluice.broker.internal.protocol.OutboundFrame;
import io.sluice.client.internal.Wire;
import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.HashSet;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Encodes one MESSAGE.
 *
 * @param prefix what the destination has before the event's topic
 * @param alias what it is in place of that topic, or null
 * @param subscription the client's id for the subscription
 * @param ack what the client is to acknowledge it with, or null
 */
record MessageFrame(
        Delivery delivery,
        Frame.Version version,
        String prefix,
        @Nullable String alias,
        String subscription,
        String id,
        @Nullable String ack) {
    private static final Set<String> OWN_HEADERS = Set.of(
            "destination",
            "subscription",
            "message-id",
            "content-length",
            "ack",
            "redelivered",
            "receipt",
            "receipt-id");

    OutboundFrame frame() {
        boolean hasContentType = delivery.properties().contentType() != null;
        BitSet headers = headersToSend(hasContentType);
        return new OutboundFrame(delivery, out -> write(hasContentType, headers, out));
    }

    private void write(boolean hasContentType, BitSet headers, FrameEncoder out) {
        out.text("MESSAGE\ndestination:")
                .text(prefix)
                .bytes(() -> alias == null ? delivery.topic() : ByteBuffer.wrap(alias.getBytes(UTF_8)), version.values);
        out.text("\nsubscription:")
                .bytes(() -> ByteBuffer.wrap(subscription.getBytes(UTF_8)), version.values)
                .text("\nmessage-id:")
                .text(id);
        if (ack != null) {
            out.text("\nack:").text(ack);
        }
        if (delivery.has(Wire.REDELIVERED)) {
            out.text("\nredelivered:true");
        }
        out.text("\ncontent-length:").text(Integer.toString(delivery.body().remaining()));
        if (hasContentType) {
            out.text("\ncontent-type:").bytes(this::contentType, version.values);
        }
        MatchList matches = delivery.matches();
        if (matches != null) {
            version.ids.write(matches, out.text("\n" + MatchJson.MATCHES_HEADER + ":"));
            if (matches.showsPayloads()) {
                version.payloads.write(matches, out.text("\n" + MatchJson.PAYLOADS_HEADER + ":"));
            }
        }
        out.repeat(headers.length(), i -> {
            if (headers.get(i)) {
                out.text("\n").bytes(() -> delivery.headerName(i), version.names);
                out.text(":").bytes(() -> delivery.headerValue(i), version.values);
            }
        });
        out.text("\n\n").bytes(delivery::body, null).number(0, 1);
    }

    private ByteBuffer contentType() {
        return ByteBuffer.wrap(
                requireNonNull(delivery.properties().contentType()).getBytes(UTF_8));
    }

    /** Leaves out repeats, and names like STOMP's or the broker's own: some clients strip a name, and let the last of a repeated one win. */
    private BitSet headersToSend(boolean hasContentType) {
        BitSet sent = new BitSet(0);
        Set<ByteBuffer> seen = new HashSet<>();
        for (int i = 0; i < delivery.headerCount(); i++) {
            ByteBuffer name = delivery.headerName(i);
            String plain = new String(name.array(), name.arrayOffset() + name.position(), name.remaining(), UTF_8)
                    .strip()
                    .toLowerCase(Locale.ROOT);
            boolean isOwn = OWN_HEADERS.contains(plain)
                    || (hasContentType && plain.equals("content-type"))
                    || (delivery.matches() != null
                            && (plain.equals(MatchJson.MATCHES_HEADER) || plain.equals(MatchJson.PAYLOADS_HEADER)));
            sent.set(i, !plain.isEmpty() && !isOwn && seen.add(name));
        }
        return sent;
    }
}
