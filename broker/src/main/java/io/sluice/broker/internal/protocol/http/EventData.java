package io.sluice.broker.internal.protocol.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.sluice.broker.internal.delivery.Delivery;
import io.sluice.broker.internal.protocol.Envelope;
import io.sluice.broker.internal.protocol.Escaper;
import io.sluice.broker.internal.protocol.FrameEncoder;
import io.sluice.core.internal.read.EventBatch;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Writes the {@code data} of Server-Sent Events. Unlike a STOMP body, it has to be searched for line ends and for bytes that
 * are not UTF-8, which costs several times as much as sending it. So streams that get the same event share that work.
 */
final class EventData {
    /** Every line of the data has its field's name, so no body can start a field or an event of its own. */
    static final Escaper LINES = new Escaper(
            c -> c == '\r' || c == '\n',
            text -> text.replace("\r\n", "\n").replace('\r', '\n').replace("\n", "\ndata: "));

    /** A shorter event is encoded faster than it is looked up. */
    private static final int MIN_SHARED_BYTES = 256;

    /** A stalled stream keeps the copy that it is writing, so copies stay small. */
    private static final int MAX_COPIED_BYTES = 128 << 10;

    private static final int ENTRY_BYTES = 256;

    private record Key(int event, boolean hasEnvelope) {}

    /** What is known of an event. It must not refer to the event's batch, which it would keep alive. */
    private static final class Shared {
        boolean isExamined;

        /** Whether the body is its own data. */
        boolean isVerbatim;

        byte @Nullable [] copy;
    }

    private final Map<EventBatch, Map<Key, Shared>> recent = new WeakHashMap<>();
    private final long maxBytes;
    private long bytes;

    /** Beyond about {@code maxBytes}, it forgets what it has. */
    EventData(long maxBytes) {
        this.maxBytes = maxBytes;
    }

    synchronized Consumer<FrameEncoder> of(Delivery delivery, boolean hasEnvelope) {
        // Each subscription has its own view of a match list.
        if (delivery.body().remaining() < MIN_SHARED_BYTES || delivery.matches() != null) {
            return encoding(delivery, hasEnvelope);
        }
        if (bytes > maxBytes) {
            recent.clear();
            bytes = 0;
        }
        Map<Key, Shared> batch = recent.computeIfAbsent(delivery.events(), unused -> new HashMap<>());
        Key key = new Key(delivery.event(), hasEnvelope);
        Shared shared = batch.get(key);
        if (shared == null) {
            // It may be the only stream that gets this event.
            batch.put(key, new Shared());
            bytes += ENTRY_BYTES;
            return encoding(delivery, hasEnvelope);
        }
        if (!shared.isExamined) {
            examine(delivery, hasEnvelope, shared);
        }
        byte[] copy = shared.copy;
        if (copy != null) {
            return out -> out.bytes(() -> ByteBuffer.wrap(copy), null);
        }
        return shared.isVerbatim ? out -> out.bytes(delivery::body, null) : encoding(delivery, hasEnvelope);
    }

    private void examine(Delivery delivery, boolean hasEnvelope, Shared shared) {
        shared.isExamined = true;
        ByteBuf body = Unpooled.wrappedBuffer(delivery.body());
        shared.isVerbatim = !hasEnvelope
                && body.bytesBefore((byte) '\n') < 0
                && body.bytesBefore((byte) '\r') < 0
                && ByteBufUtil.isText(body, UTF_8);
        if (!shared.isVerbatim && delivery.bytes() <= MAX_COPIED_BYTES) {
            byte[] copy = FrameEncoder.toBytes(encoding(delivery, hasEnvelope));
            // The event is charged to the outbox, so a copy of about its size is bounded too.
            if (copy.length <= 2 * delivery.bytes()) {
                shared.copy = copy;
                bytes += copy.length;
            }
        }
    }

    private static Consumer<FrameEncoder> encoding(Delivery delivery, boolean hasEnvelope) {
        return hasEnvelope ? Envelope.of(delivery)::writeTo : out -> out.bytes(delivery::body, LINES);
    }
}
