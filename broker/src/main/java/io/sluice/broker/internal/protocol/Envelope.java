package io.sluice.broker.internal.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.sluice.broker.internal.delivery.Delivery;
import io.sluice.broker.internal.event.MatchList;
import io.sluice.broker.internal.event.MessageProperties;
import io.sluice.core.internal.read.EventBatch;
import io.sluice.core.internal.read.JsonScanner;
import java.nio.ByteBuffer;
import java.util.function.IntSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * An event as one line of JSON: its topic, headers and body, and the filters that it matched in a set. A body that is not
 * JSON becomes a string. The envelope copies nothing until it is written.
 */
public final class Envelope {
    /** For JSON, in which a line end can only be white space. */
    private static final Escaper ONE_LINE = new Escaper(
            c -> c == '\r' || c == '\n', text -> text.replace("\r", "").replace("\n", ""));

    // Asked again for each chunk, because an outbox may move a delivery's bytes meanwhile.
    private final Supplier<EventBatch> events;
    private final IntSupplier event;

    private final @Nullable MatchList matches;
    private final boolean isJson;
    private String moreMembers = "";

    private Envelope(Supplier<EventBatch> events, IntSupplier event, @Nullable MatchList matches) {
        this.events = events;
        this.event = event;
        this.matches = matches;
        this.isJson = isJson(body());
    }

    public static Envelope of(Delivery delivery) {
        return new Envelope(delivery::events, delivery::event, delivery.matches());
    }

    /** For an event that stays where it is, such as a stored one. It has payloads if the list shows them. */
    public static Envelope of(EventBatch events, int event, @Nullable MatchList matches) {
        return new Envelope(() -> events, () -> event, matches);
    }

    /** Adds a member at the end. The name must need no escaping, and the value must be JSON on one line. */
    public Envelope add(String name, String json) {
        moreMembers += ",\"" + name + "\":" + json;
        return this;
    }

    /** Writes the same bytes each time. */
    public void writeTo(FrameEncoder out) {
        writeString(this::topic, out.text("{\"topic\":"));
        EventBatch batch = events.get();
        int number = event.getAsInt();
        int headerCount = MessageProperties.endOfOwnHeaders(batch, number) - batch.firstHeader(number);
        out.text(",\"headers\":{").repeat(headerCount, i -> {
            writeString(() -> headerName(i), out.text(i == 0 ? "" : ","));
            writeString(() -> headerValue(i), out.text(":"));
        });
        out.text(batch.isRow(number) ? "},\"row\":true,\"body\":" : "},\"body\":");
        if (isJson) {
            out.bytes(this::body, ONE_LINE);
        } else {
            writeString(this::body, out);
        }
        if (matches != null) {
            MatchJson.writeIds(matches, out.text(",\"matches\":"));
            if (matches.showsPayloads()) {
                MatchJson.writePayloads(matches, out.text(",\"payloads\":"));
            }
        }
        out.text(moreMembers).text("}");
    }

    /** In bytes. It takes a pass over the event, and no memory. */
    public long length() {
        return FrameEncoder.lengthOf(this::writeTo);
    }

    /** A copy of the whole, for a caller that cannot stream it. */
    public byte[] toBytes() {
        return FrameEncoder.toBytes(this::writeTo);
    }

    private ByteBuffer topic() {
        EventBatch batch = events.get();
        return ByteBuffer.wrap(batch.data(), batch.topicAt(event.getAsInt()), batch.topicLength(event.getAsInt()));
    }

    private ByteBuffer body() {
        EventBatch batch = events.get();
        return ByteBuffer.wrap(batch.data(), batch.bodyAt(event.getAsInt()), batch.bodyLength(event.getAsInt()));
    }

    private ByteBuffer headerName(int index) {
        EventBatch batch = events.get();
        int header = batch.firstHeader(event.getAsInt()) + index;
        return ByteBuffer.wrap(batch.data(), batch.nameAt(header), batch.nameLength(header));
    }

    private ByteBuffer headerValue(int index) {
        EventBatch batch = events.get();
        int header = batch.firstHeader(event.getAsInt()) + index;
        return ByteBuffer.wrap(batch.data(), batch.valueAt(header), batch.valueLength(header));
    }

    private static void writeString(Supplier<ByteBuffer> text, FrameEncoder out) {
        out.text("\"").bytes(text, MatchJson.STRING).text("\"");
    }

    /** Whether the body is JSON as it is sent, with U+FFFD for any bytes that are not UTF-8. */
    private static boolean isJson(ByteBuffer body) {
        JsonScanner json = new JsonScanner();
        if (ByteBufUtil.isText(Unpooled.wrappedBuffer(body), UTF_8)) {
            return json.isValid(body.array(), body.arrayOffset() + body.position(), body.remaining());
        }
        if (!mayHoldString(body)) {
            return false;
        }
        // A tilde is valid in the same places as U+FFFD, and takes no more room than the byte that it replaces.
        byte[] ascii = new byte[body.remaining()];
        for (int i = 0; i < ascii.length; i++) {
            byte next = body.get();
            ascii[i] = next < 0 ? (byte) '~' : next;
        }
        return json.isValid(ascii, 0, ascii.length);
    }

    /** U+FFFD is valid only in a string, so its first byte rules out most binary bodies before they are copied. */
    private static boolean mayHoldString(ByteBuffer body) {
        return "{[\" \t\r\n".indexOf(body.get(body.position())) >= 0;
    }
}
