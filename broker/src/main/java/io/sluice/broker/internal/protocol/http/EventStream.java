package io.sluice.broker.internal.protocol.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpVersion;
import io.sluice.broker.internal.delivery.Delivery;
import io.sluice.broker.internal.delivery.Outbox;
import io.sluice.broker.internal.protocol.Envelope;
import io.sluice.broker.internal.protocol.Escaper;
import io.sluice.broker.internal.protocol.OutboundFrame;
import io.sluice.broker.internal.session.SubscriptionSpec;
import io.sluice.client.internal.Storage;
import io.sluice.client.internal.Wire;
import java.util.Map;
import java.util.regex.Pattern;

/** One {@code GET /subscribe}, and its events as Server-Sent Events. */
final class EventStream {
    private static final Pattern LINE_END = Pattern.compile("\r\n|\r|\n");

    /** Every line of the data has its field's name, so no body can start a field or an event of its own. */
    private static final Escaper DATA_LINES = new Escaper(
            c -> c == '\r' || c == '\n', text -> LINE_END.matcher(text).replaceAll("\ndata: "));

    final SubscriptionSpec spec;
    final boolean dropsOldest;
    final boolean takesChunks;

    private final boolean hasEnvelope;

    EventStream(Request request) {
        Target target = request.target();
        this.takesChunks = !request.head().protocolVersion().equals(HttpVersion.HTTP_1_0);
        Map<String, String> given = target.parameters();
        String lastId = request.head().headers().get("Last-Event-ID", "");
        String from = lastId.isEmpty() ? given.get("from") : lastId;
        if (from != null && !from.matches("[0-9]{1,18}|earliest")) {
            throw new HttpError(
                    HttpResponseStatus.BAD_REQUEST,
                    "from is earliest or an offset, and Last-Event-ID the id of an event");
        }
        String epoch = given.get("epoch");
        if (epoch != null && !epoch.matches("[0-9]{1,18}")) {
            throw new HttpError(
                    HttpResponseStatus.BAD_REQUEST, "epoch is the number in an earlier stream's header Sluice-Epoch");
        }
        // A browser that reconnects repeats the first request's parameters, so their epoch may be out of date.
        Storage storage = from == null
                ? null
                : lastId.isEmpty()
                        ? new Storage.FromOffset(
                                false,
                                from.equals("earliest") ? 0 : Long.parseLong(from),
                                epoch == null ? 0 : Long.parseLong(epoch))
                        : new Storage.FromOffset(
                                false,
                                from.equals("earliest") ? 0 : Long.parseLong(from) + 1,
                                Storage.FromOffset.UNKNOWN_EPOCH);
        this.spec = new SubscriptionSpec(0, request.topicPattern(), given.getOrDefault("where", ""), storage);
        this.hasEnvelope = target.isOn("envelope");
        this.dropsOldest = target.isOn("drop-oldest");
    }

    static ByteBuf event(String fields, String data) {
        return text(fields + "data: " + DATA_LINES.escape(data) + "\n\n");
    }

    static ByteBuf format(Outbox.Item gap) {
        if (gap instanceof Outbox.Dropped dropped) {
            return event("event: missed\n", Long.toString(dropped.events()));
        }
        return event(
                "event: expired\n",
                gap == Outbox.HistoryGap.REWOUND
                        ? "the store has been restored from an older copy, so the stream goes on from where that copy ended"
                        : "part of the history had expired, and was skipped");
    }

    static ByteBuf text(String text) {
        return Unpooled.wrappedBuffer(text.getBytes(UTF_8));
    }

    OutboundFrame format(Delivery delivery) {
        Envelope envelope = hasEnvelope ? Envelope.of(delivery) : null;
        return new OutboundFrame(delivery, out -> {
            out.text(delivery.has(Wire.RETAINED) ? "id: " + delivery.offset() + "\ndata: " : "data: ");
            if (envelope != null) {
                envelope.writeTo(out);
            } else {
                out.bytes(delivery::body, DATA_LINES);
            }
            out.text("\n\n");
        });
    }
}
