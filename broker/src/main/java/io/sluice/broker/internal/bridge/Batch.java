package io.sluice.broker.internal.bridge;

import io.sluice.broker.internal.event.MessageProperties;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.codec.RecordWriter;
import java.util.ArrayList;
import java.util.List;

/**
 * The next events of one partition of a source, in order. docs/bridges.md has the form in which it crosses a link.
 *
 * @param partition empty for a source that has only one
 * @param end where the source resumes after it, which is past any events that it has left out
 */
public record Batch(String partition, List<BridgedEvent> events, Position end) {
    static final int MAX_EVENTS = 4096;

    /** A batch ends once it has this much. */
    static final int BYTES = 1 << 20;

    /** Above what {@link #BYTES} and one more event leave room for. It bounds what a request decodes to. */
    private static final int MAX_HEADERS = 1 << 17;

    private static final int ROW = 1;
    private static final int PROPERTIES = 2;

    /** Throws {@link SluiceException} unless the bytes are a batch. */
    public static Batch read(RecordReader in) {
        try {
            Position end = Position.read(in);
            List<BridgedEvent> events = new ArrayList<>();
            for (int headersLeft = MAX_HEADERS; in.hasMore(); ) {
                Position position = new Position(end.timeMillis() - in.signed(), end.offset() - in.signed());
                int flags = in.intNumber();
                String topic = in.text();
                int count = in.intNumber();
                if (count < 0
                        || count > headersLeft
                        || events.size() == MAX_EVENTS
                        || position.timeMillis() < 0
                        || position.offset() < 0) {
                    throw malformed();
                }
                headersLeft -= count;
                List<BridgedEvent.Header> headers = new ArrayList<>();
                while (headers.size() < count) {
                    headers.add(new BridgedEvent.Header(in.text(), in.text()));
                }
                events.add(new BridgedEvent(
                        position,
                        topic,
                        headers,
                        in.bytes(),
                        (flags & ROW) != 0,
                        (flags & PROPERTIES) != 0 ? readProperties(in) : MessageProperties.NONE));
            }
            return new Batch("", events, end);
        } catch (IllegalStateException | IllegalArgumentException | ArithmeticException | IndexOutOfBoundsException e) {
            throw malformed();
        }
    }

    RecordWriter writeTo(RecordWriter out) {
        end.writeTo(out);
        for (BridgedEvent event : events) {
            boolean hasProperties = !event.properties().equals(MessageProperties.NONE);
            out.signed(end.timeMillis() - event.position().timeMillis())
                    .signed(end.offset() - event.position().offset())
                    .number((event.isRow() ? ROW : 0) | (hasProperties ? PROPERTIES : 0))
                    .text(event.topic())
                    .number(event.headers().size());
            event.headers().forEach(header -> out.text(header.name()).text(header.value()));
            out.bytes(event.body());
            if (hasProperties) {
                event.properties().writeTo(out);
            }
        }
        return out;
    }

    /** Another broker's sessions mean nothing here, and it must not pass its events off as this one's own. */
    private static MessageProperties readProperties(RecordReader in) {
        MessageProperties sent = MessageProperties.read(in);
        return new MessageProperties(
                Math.min(2, sent.qos()),
                sent.retain(),
                sent.isUtf8(),
                sent.expiresAtMillis(),
                0,
                sent.contentType(),
                sent.responseTopic(),
                sent.correlation(),
                sent.amqp());
    }

    private static SluiceException malformed() {
        return new SluiceException(
                Code.BAD_REQUEST, false, "the body is not a batch of at most " + MAX_EVENTS + " events");
    }
}
