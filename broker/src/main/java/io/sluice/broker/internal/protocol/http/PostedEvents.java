package io.sluice.broker.internal.protocol.http;

import io.sluice.broker.internal.event.InboundMessage;
import io.sluice.broker.internal.event.MessageProperties;
import io.sluice.broker.internal.limits.Limits;
import io.sluice.core.internal.read.EventBatch;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The events of one request, which are checked as they are added to their batch. */
final class PostedEvents {
    static final int EVENT_OVERHEAD_BYTES = 64;

    /** What every protocol, and a webhook's request, can carry. */
    private static final Pattern CONTENT_TYPE = Pattern.compile("[ -~]{0,1024}");

    /** A topic and headers that are in the batch once, however many events have them. */
    final class Head {
        private final Map<String, String> headers;
        private final @Nullable String contentType;
        private final boolean isRow;
        private final long size;
        private final EventBatch layout = new EventBatch();
        private final int base;

        private Head(Map<String, String> headers, @Nullable String contentType, boolean isRow) {
            this.headers = headers;
            this.contentType = contentType;
            this.isRow = isRow;
            InboundMessage empty = check.apply(message(new byte[0]));
            empty.addTo(layout);
            this.size = empty.size();
            if (events.usedBytes() == 0) {
                events = new EventBatch(new byte[layout.usedBytes() + expectedBytes], 0, 1);
            }
            this.base = events.append(layout.data(), 0, layout.usedBytes());
        }

        void add(Span body) {
            // Only its size can be wrong with an event, since the rest was checked in the empty one.
            if (size + body.length() > limits.maxEventBytes()) {
                InboundMessage unused = check.apply(message(body.toArray()));
            }
            int headerCount = layout.endOfHeaders(0);
            expandedBytes += size + body.length() + EVENT_OVERHEAD_BYTES * (1L + headerCount);
            if (events.size() > 0 && expandedBytes > 4L * limits.maxFrameBytes()) {
                throw HttpError.tooLarge(
                        "with the topic and headers of each, the events are too many for one request (four times max-frame)");
            }
            for (int i = 0; i < headerCount; i++) {
                events.addHeader(
                        base + layout.nameAt(i), layout.nameLength(i), base + layout.valueAt(i), layout.valueLength(i));
            }
            int bodyAt = events.append(body.bytes(), body.at(), body.length());
            events.add(base + layout.topicAt(0), layout.topicLength(0), bodyAt, body.length(), isRow);
        }

        private InboundMessage message(byte[] body) {
            InboundMessage message = new InboundMessage(topic, body, isRow);
            headers.forEach(message::header);
            return contentType == null
                    ? message
                    : message.properties(new MessageProperties(
                            MessageProperties.NONE.qos(), false, false, 0, 0, contentType, null, null));
        }
    }

    private final String topic;
    private final Limits limits;
    private final UnaryOperator<InboundMessage> check;
    private final int expectedBytes;
    private EventBatch events = new EventBatch();
    private long expandedBytes;

    /** {@code check} throws unless the broker takes such an event. */
    PostedEvents(String topic, int expectedBytes, Limits limits, UnaryOperator<InboundMessage> check) {
        this.topic = topic;
        this.expectedBytes = expectedBytes;
        this.limits = limits;
        this.check = check;
    }

    Head head(Map<String, String> headers, @Nullable String contentType) {
        if (contentType != null && !CONTENT_TYPE.matcher(contentType).matches()) {
            throw HttpError.badRequest("a content type has at most 1024 characters, all printable ASCII");
        }
        return new Head(headers, contentType, false);
    }

    /** For bodies whose strings are untyped. */
    Head headOfRows(Map<String, String> headers) {
        return new Head(headers, null, true);
    }

    EventBatch toBatch() {
        return events;
    }
}
