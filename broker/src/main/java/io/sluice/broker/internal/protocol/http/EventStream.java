package io.sluice.broker.internal.protocol.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.HttpVersion;
import io.sluice.broker.internal.delivery.Delivery;
import io.sluice.broker.internal.delivery.Outbox;
import io.sluice.broker.internal.protocol.FrameEncoder;
import io.sluice.broker.internal.protocol.OutboundFrame;
import io.sluice.broker.internal.session.SubscriptionSpec;
import io.sluice.broker.internal.session.View;
import io.sluice.client.internal.Storage;
import io.sluice.client.internal.Wire;
import java.util.OptionalLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One {@code GET /subscribe}, and its events as Server-Sent Events. */
final class EventStream {
    final SubscriptionSpec spec;
    final boolean dropsOldest;
    final boolean takesChunks;

    private final EventData data;
    private final boolean hasEnvelope;

    EventStream(Request request, EventData data, long nowMillis) {
        this.data = data;
        Target target = request.target();
        String set = target.parameters().get("set");
        String until = target.parameters().get("until");
        boolean wantsPayloads = target.flag("payloads");
        if (wantsPayloads && set == null) {
            throw HttpError.badRequest("payloads goes with set");
        }
        SubscriptionSpec plain = new SubscriptionSpec(
                        0, request.topicPattern(), request.parameter("where", ""), startOf(request, nowMillis))
                .with(View.of(target.parameters().get(View.SELECT)));
        SubscriptionSpec matched = set == null ? plain : plain.withSet(set, wantsPayloads);
        this.spec = until == null ? matched : matched.until(Amounts.end(until, nowMillis));
        this.hasEnvelope = set != null || target.isOn("envelope");
        this.dropsOldest = target.isOn("drop-oldest");
        this.takesChunks = !request.head().protocolVersion().equals(HttpVersion.HTTP_1_0);
    }

    /** The id lets a client that is cut off before its first event resume. With no data, it is no event itself. */
    static ByteBuf start(OptionalLong id) {
        return text(": subscribed\n\n" + (id.isPresent() ? "id: " + id.getAsLong() + "\n\n" : ""));
    }

    static ByteBuf event(String fields, String text) {
        return text(fields + "data: " + EventData.LINES.escape(text) + "\n\n");
    }

    static ByteBuf format(Outbox.Item gap) {
        if (gap instanceof Outbox.Completed) {
            return event("event: completed\n", "the replay has reached its end");
        }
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

    /** Is empty for a replay from the earliest event or from a time, which a client resumes by asking again. */
    OptionalLong offsetBeforeReplay() {
        return spec.storage() instanceof Storage.FromOffset from && from.offset() > 0
                ? OptionalLong.of(from.offset() - 1)
                : OptionalLong.empty();
    }

    OutboundFrame format(Delivery delivery) {
        Consumer<FrameEncoder> content = data.of(delivery, hasEnvelope);
        return new OutboundFrame(delivery, out -> {
            out.text(delivery.has(Wire.RETAINED) ? "id: " + delivery.offset() + "\ndata: " : "data: ");
            content.accept(out);
            out.text("\n\n");
        });
    }

    private static Storage.@Nullable Replay startOf(Request request, long nowMillis) {
        String epoch = request.parameter("epoch", "0");
        if (!Amounts.isOffset(epoch)) {
            throw HttpError.badRequest("epoch is the number in an earlier stream's header Sluice-Epoch");
        }
        String lastId = requireNonNullElse(request.header("Last-Event-ID"), "");
        if (!lastId.isEmpty()) {
            if (!lastId.equals("earliest") && !Amounts.isOffset(lastId)) {
                throw HttpError.badRequest("from is earliest or an offset, and Last-Event-ID the id of an event");
            }
            // A browser that reconnects repeats the first request's parameters, so their epoch may be out of date.
            long next = lastId.equals("earliest") ? 0 : Long.parseLong(lastId) + 1;
            return new Storage.FromOffset(false, next, Storage.FromOffset.UNKNOWN_EPOCH);
        }
        String from = request.target().parameters().get("from");
        Storage.Replay start = from == null ? null : Amounts.start(from, nowMillis);
        return start instanceof Storage.FromOffset at
                ? new Storage.FromOffset(false, at.offset(), Long.parseLong(epoch))
                : start;
    }
}
