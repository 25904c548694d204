package io.sluice.broker.internal.protocol.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.DefaultHttpContent;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.sluice.broker.internal.delivery.Delivery;
import io.sluice.broker.internal.delivery.Outbox;
import io.sluice.broker.internal.session.SubscriptionSpec;
import io.sluice.client.internal.Storage;
import io.sluice.client.internal.Wire;
import io.sluice.core.internal.read.JsonScanner;
import java.util.Map;
import java.util.StringJoiner;
import java.util.regex.Pattern;

/** One {@code GET /subscribe}, and its events as Server-Sent Events. */
final class EventStream {
    private static final Pattern LINE_END = Pattern.compile("\r\n|\r|\n");

    final SubscriptionSpec spec;
    final boolean dropsOldest;

    private final boolean hasEnvelope;
    private final JsonScanner json = new JsonScanner();

    EventStream(HttpRequest request, Target target) {
        target.allowOnly("topic", "where", "from", "envelope", "drop-oldest", "epoch");
        Map<String, String> given = target.parameters();
        String lastId = request.headers().get("Last-Event-ID", "");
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
        // A + that was not encoded arrives as a space.
        String pattern = given.getOrDefault("topic", "#").replaceAll("(?<=^|/) (?=/|$)", "+");
        this.spec = new SubscriptionSpec(0, pattern, given.getOrDefault("where", ""), storage);
        this.hasEnvelope = target.isOn("envelope");
        this.dropsOldest = target.isOn("drop-oldest");
    }

    static String quote(String text) {
        return '"' + new String(JsonStringEncoder.getInstance().quoteAsString(text)) + '"';
    }

    /** Every line of the data has its field's name, so no body can start a field or an event of its own. */
    static HttpContent event(String fields, String data) {
        return chunk(fields + "data: " + LINE_END.matcher(data).replaceAll("\ndata: ") + "\n\n");
    }

    static HttpContent format(Outbox.Item gap) {
        if (gap instanceof Outbox.Dropped dropped) {
            return event("event: missed\n", Long.toString(dropped.events()));
        }
        return event(
                "event: expired\n",
                gap == Outbox.HistoryGap.REWOUND
                        ? "the store has been restored from an older copy, so the stream goes on from where that copy ended"
                        : "part of the history had expired, and was skipped");
    }

    static HttpContent chunk(String text) {
        return new DefaultHttpContent(Unpooled.wrappedBuffer(text.getBytes(UTF_8)));
    }

    HttpContent format(Delivery delivery) {
        String body = delivery.body().toString(UTF_8);
        return event(
                delivery.has(Wire.RETAINED) ? "id: " + delivery.offset() + "\n" : "",
                hasEnvelope ? envelope(delivery, body) : body);
    }

    private String envelope(Delivery delivery, String body) {
        StringJoiner headers = new StringJoiner(",", "{", "}");
        delivery.forEachHeader((name, value) -> headers.add(quote(name) + ":" + quote(value)));
        byte[] bytes = body.getBytes(UTF_8);
        return "{\"topic\":" + quote(delivery.topic()) + ",\"headers\":" + headers
                + (delivery.isRow() ? ",\"row\":true" : "") + ",\"body\":"
                + (json.isValid(bytes, 0, bytes.length) ? LINE_END.matcher(body).replaceAll("") : quote(body)) + "}";
    }
}
