package io.sluice.broker.internal.event;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.broker.internal.security.User;
import io.sluice.client.SluiceException;
import io.sluice.client.internal.EventLayout;
import io.sluice.core.internal.read.EventBatch;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One event that a protocol has read, or the broker has made, on its way into a batch. */
public final class InboundMessage {

    private static final int ENCODING_OVERHEAD = 8;

    private final byte[] topic;
    private final byte[] body;
    private final boolean isRow;

    /** Names and values in turn. */
    private final List<byte[]> headers = new ArrayList<>(2);

    private long size;

    public InboundMessage(String topic, byte[] body) {
        this(topic, body, false);
    }

    /** {@code isRow} marks a body whose strings are untyped, as the cells of a CSV are. */
    public InboundMessage(String topic, byte[] body, boolean isRow) {
        this.topic = topic.getBytes(UTF_8);
        this.body = body;
        this.isRow = isRow;
        this.size = (long) this.topic.length + body.length + ENCODING_OVERHEAD;
    }

    public InboundMessage header(String name, String value) {
        return header(name.getBytes(UTF_8), value.getBytes(UTF_8));
    }

    /** Call it after the last header. */
    public InboundMessage properties(MessageProperties properties) {
        return header(properties.headerName(), properties.encode());
    }

    /** The same topic and headers. */
    public InboundMessage withoutBody() {
        InboundMessage bare = new InboundMessage(new String(topic, UTF_8), new byte[0]);
        for (int i = 0; i < headers.size(); i += 2) {
            bare.header(headers.get(i), headers.get(i + 1));
        }
        return bare;
    }

    public static EventBatch batchOf(List<InboundMessage> messages) {
        int bytes = Math.toIntExact(
                messages.stream().mapToLong(InboundMessage::size).sum());
        EventBatch events = new EventBatch(new byte[bytes], 0, messages.size());
        messages.forEach(message -> message.addTo(events));
        return events;
    }

    public long size() {
        return size;
    }

    /** Why the broker does not take such an event from that user, or null if it does. */
    public @Nullable SluiceException fault(int maxEventBytes, User user) {
        SluiceException fault = EventLayout.sizeFault(size, headers.size() / 2, maxEventBytes);
        fault = fault != null ? fault : EventLayout.topicFault(topic, 0, topic.length);
        return fault != null ? fault : user.refusalToPublish(topic, 0, topic.length);
    }

    public void addTo(EventBatch events) {
        for (int i = 0; i < headers.size(); i += 2) {
            byte[] name = headers.get(i);
            byte[] value = headers.get(i + 1);
            events.addHeader(
                    events.append(name, 0, name.length),
                    name.length,
                    events.append(value, 0, value.length),
                    value.length);
        }
        events.add(
                events.append(topic, 0, topic.length),
                topic.length,
                events.append(body, 0, body.length),
                body.length,
                isRow);
    }

    private InboundMessage header(byte[] name, byte[] value) {
        headers.add(name);
        headers.add(value);
        size += (long) name.length + value.length + ENCODING_OVERHEAD;
        return this;
    }
}
