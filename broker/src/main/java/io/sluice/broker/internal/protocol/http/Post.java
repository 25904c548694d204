package io.sluice.broker.internal.protocol.http;

import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.sluice.broker.internal.event.InboundMessage;
import io.sluice.broker.internal.limits.Limits;
import io.sluice.core.internal.read.EventBatch;
import io.sluice.core.internal.read.JsonScanner;
import java.util.Arrays;
import java.util.Map;

/** The events of one {@code POST /topics/TOPIC}. */
final class Post {
    private static final int EVENT_OVERHEAD_BYTES = 64;
    private static final int BYTE_ORDER_MARK = 0xEFBBBF;

    private final Limits limits;
    private final Exchange session;
    private final String topic;
    private final Map<String, String> headers;
    private final InboundMessage emptyEvent;

    Post(Request request, Limits limits, Exchange session) {
        this.limits = limits;
        this.session = session;
        this.topic = request.argument(0);
        this.headers = EventHeaders.of(request);
        this.emptyEvent = session.check(message(new byte[0]));
    }

    /** The most memory that {@link #events} may take for this body. */
    long batchBytes(ByteBuf body) {
        long lines = 1;
        byte[] bytes = body.array();
        for (int i = 0; i < body.writerIndex(); i++) {
            lines += bytes[i] == '\n' ? 1 : 0;
        }
        return body.writerIndex() + lines * EVENT_OVERHEAD_BYTES * (1L + headers.size());
    }

    /** One event for a body that is a JSON object, and otherwise one for each line. They share their topic and headers. */
    EventBatch events(ByteBuf body) {
        EventBatch template = new EventBatch();
        emptyEvent.addTo(template);
        int base = template.usedBytes();
        byte[] bytes = Arrays.copyOf(template.data(), base + body.readableBytes());
        body.getBytes(0, bytes, base, body.readableBytes());
        EventBatch events = new EventBatch(bytes, bytes.length, 1);
        JsonScanner json = new JsonScanner();
        int start = base + (body.readableBytes() >= 3 && body.getUnsignedMedium(0) == BYTE_ORDER_MARK ? 3 : 0);
        Line whole = Line.trimmed(bytes, start, bytes.length);
        if (whole.isObject(bytes, json)) {
            add(whole, template, events);
            return events;
        }
        long expanded = 0;
        for (int number = 1; start < bytes.length; number++) {
            int newline = body.indexOf(start - base, body.writerIndex(), (byte) '\n');
            int end = newline < 0 ? bytes.length : base + newline;
            Line line = Line.trimmed(bytes, start, end);
            start = end + 1;
            if (line.length() == 0) {
                continue;
            }
            if (!line.isObject(bytes, json)) {
                throw new HttpError(
                        HttpResponseStatus.BAD_REQUEST,
                        "line " + number
                                + " is not a JSON object, so nothing was published; send one object, or one on each line (with curl, by --data-binary), and no array");
            }
            add(line, template, events);
            expanded += emptyEvent.size() + line.length() + EVENT_OVERHEAD_BYTES * (1L + headers.size());
            if (expanded > 4L * limits.maxFrameBytes()) {
                throw new HttpError(
                        HttpResponseStatus.REQUEST_ENTITY_TOO_LARGE,
                        "with the topic and headers of each, the events are too many for one request (four times max-frame)");
            }
        }
        if (events.size() == 0) {
            throw new HttpError(HttpResponseStatus.BAD_REQUEST, "the body is empty; send a JSON object, or JSON Lines");
        }
        return events;
    }

    /** The batch's bytes start with those of the template. */
    private void add(Line line, EventBatch template, EventBatch events) {
        // Only its size can be wrong with an event, since the rest was checked in the empty one.
        if (emptyEvent.size() + line.length() > limits.maxEventBytes()) {
            session.check(message(Arrays.copyOfRange(events.data(), line.at(), line.at() + line.length())));
        }
        for (int i = 0; i < template.endOfHeaders(0); i++) {
            events.addHeader(template.nameAt(i), template.nameLength(i), template.valueAt(i), template.valueLength(i));
        }
        events.add(template.topicAt(0), template.topicLength(0), line.at(), line.length(), false);
    }

    private InboundMessage message(byte[] body) {
        InboundMessage message = new InboundMessage(topic, body);
        headers.forEach(message::header);
        return message;
    }

    private record Line(int at, int length) {
        static Line trimmed(byte[] bytes, int start, int end) {
            int from = start;
            int to = end;
            while (from < to && Character.isWhitespace(bytes[from])) {
                from++;
            }
            while (from < to && Character.isWhitespace(bytes[to - 1])) {
                to--;
            }
            return new Line(from, to - from);
        }

        boolean isObject(byte[] bytes, JsonScanner json) {
            return length > 0 && bytes[at] == '{' && json.isValid(bytes, at, length);
        }
    }
}
