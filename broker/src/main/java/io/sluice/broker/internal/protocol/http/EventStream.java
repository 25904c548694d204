package io.sluice.broker.internal.protocol.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.sluice.broker.internal.delivery.Delivery;
import io.sluice.broker.internal.delivery.Outbox;
import io.sluice.broker.internal.protocol.Escaper;
import io.sluice.broker.internal.protocol.FrameEncoder;
import io.sluice.broker.internal.protocol.OutboundFrame;
import io.sluice.broker.internal.session.SubscriptionSpec;
import io.sluice.client.internal.Storage;
import io.sluice.client.internal.Wire;
import io.sluice.core.internal.read.JsonScanner;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/** One {@code GET /subscribe}, and its events as Server-Sent Events. */
final class EventStream {
    private static final Pattern LINE_END = Pattern.compile("\r\n|\r|\n");

    /** Every line of the data has its field's name, so no body can start a field or an event of its own. */
    private static final Escaper DATA_LINES = replacingLineEnds("\ndata: ");

    private static final Escaper ONE_LINE = replacingLineEnds("");
    private static final Escaper JSON_STRING = new Escaper(
            c -> c < ' ' || c == '"' || c == '\\',
            text -> new String(JsonStringEncoder.getInstance().quoteAsString(text)));

    final SubscriptionSpec spec;
    final boolean dropsOldest;

    private final boolean hasEnvelope;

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
        return new OutboundFrame(delivery, out -> {
            out.text(delivery.has(Wire.RETAINED) ? "id: " + delivery.offset() + "\ndata: " : "data: ");
            if (hasEnvelope) {
                writeEnvelope(delivery, out);
            } else {
                out.bytes(delivery::body, DATA_LINES);
            }
            out.text("\n\n");
        });
    }

    private static void writeEnvelope(Delivery delivery, FrameEncoder out) {
        writeString(delivery::topic, out.text("{\"topic\":"));
        out.text(",\"headers\":{").repeat(delivery.headerCount(), i -> {
            writeString(() -> delivery.headerName(i), out.text(i == 0 ? "" : ","));
            writeString(() -> delivery.headerValue(i), out.text(":"));
        });
        out.text(delivery.isRow() ? "},\"row\":true,\"body\":" : "},\"body\":");
        if (isJson(delivery.body())) {
            out.bytes(delivery::body, ONE_LINE);
        } else {
            writeString(delivery::body, out);
        }
        out.text("}");
    }

    private static void writeString(Supplier<ByteBuffer> text, FrameEncoder out) {
        out.text("\"").bytes(text, JSON_STRING).text("\"");
    }

    /** Whether the body is JSON as it is sent, with U+FFFD for any bytes that are not UTF-8. */
    private static boolean isJson(ByteBuffer body) {
        JsonScanner json = new JsonScanner();
        if (ByteBufUtil.isText(Unpooled.wrappedBuffer(body), UTF_8)) {
            return json.isValid(body.array(), body.arrayOffset() + body.position(), body.remaining());
        }
        // A tilde is valid in the same places as U+FFFD, and takes no more room than the byte that it replaces.
        byte[] ascii = new byte[body.remaining()];
        for (int i = 0; i < ascii.length; i++) {
            byte next = body.get();
            ascii[i] = next < 0 ? (byte) '~' : next;
        }
        return json.isValid(ascii, 0, ascii.length);
    }

    private static Escaper replacingLineEnds(String replacement) {
        return new Escaper(
                c -> c == '\r' || c == '\n', text -> LINE_END.matcher(text).replaceAll(replacement));
    }
}
