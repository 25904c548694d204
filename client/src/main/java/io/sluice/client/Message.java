package io.sluice.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.sluice.client.internal.EventLayout;
import io.sluice.client.internal.FrameWriter;
import io.sluice.client.internal.ReplyTo;
import io.sluice.client.internal.Wire;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** An immutable event, to publish or as received: a topic, text headers, and a body that travels byte for byte. */
public final class Message {
    final byte[] topicBytes;
    final byte[] body;

    private final String topic;
    private final Map<String, String> headers;
    private final boolean row;
    private final List<Subscription> subscriptions;
    private final Matches matches;
    private final long offset;
    private final boolean redelivered;

    /** Set while a step answers for this event. An acknowledgement would overtake the step, and have it refused. */
    volatile boolean isInStep;

    private Message(String topic, byte[] topicBytes, Map<String, String> headers, byte[] body, boolean row) {
        this(topic, topicBytes, headers, body, row, List.of(), Matches.NONE, 0, false);
    }

    Message(
            String topic,
            byte[] topicBytes,
            Map<String, String> headers,
            byte[] body,
            boolean row,
            List<Subscription> subscriptions,
            Matches matches,
            long offset,
            boolean redelivered) {
        this.topic = topic;
        this.topicBytes = topicBytes;
        this.headers = headers;
        this.body = body;
        this.row = row;
        this.subscriptions = subscriptions;
        this.matches = matches;
        this.offset = offset;
        this.redelivered = redelivered;
    }

    /** A message whose body is the text in UTF-8. Filters see its fields if it is a JSON object. */
    public static Message of(String topic, String body) {
        return new Message(topic, topic.getBytes(UTF_8), Map.of(), body.getBytes(UTF_8), false);
    }

    /** A message with a copy of any bytes as its body. */
    public static Message of(String topic, byte[] body) {
        return new Message(topic, topic.getBytes(UTF_8), Map.of(), body.clone(), false);
    }

    /** Adds a header, in place of any with the same name. */
    public Message withHeader(String name, String value) {
        Map<String, String> more = new LinkedHashMap<>(headers);
        more.put(requireNonNull(name), requireNonNull(value));
        return new Message(topic, topicBytes, Collections.unmodifiableMap(more), body, row);
    }

    /**
     * A reply to this request, to publish: it goes to the header {@code reply-to}, and repeats {@code correlation-id}.
     *
     * @throws IllegalStateException if this message asks for no reply
     */
    public Message reply(byte[] body) {
        String replyTo = headers.get(ReplyTo.HEADER);
        if (replyTo == null) {
            throw new IllegalStateException("the message has no header " + ReplyTo.HEADER);
        }
        Message reply = of(ReplyTo.topicOf(replyTo), body);
        String correlation = headers.get(ReplyTo.CORRELATION_HEADER);
        return correlation == null ? reply : reply.withHeader(ReplyTo.CORRELATION_HEADER, correlation);
    }

    /** As {@link #reply(byte[])}, with a text. */
    public Message reply(String body) {
        return reply(body.getBytes(UTF_8));
    }

    /** Marks the body as a CSV record in a JSON object of strings, each of which takes the kind that a filter asks of it. */
    public Message asRow() {
        return new Message(topic, topicBytes, headers, body, true);
    }

    public String topic() {
        return topic;
    }

    public Map<String, String> headers() {
        return headers;
    }

    /** A copy of the body. */
    public byte[] body() {
        return body.clone();
    }

    /** The body, read as UTF-8. */
    public String text() {
        return new String(body, UTF_8);
    }

    public boolean isRow() {
        return row;
    }

    /** For a received message, all this client's subscriptions that it matched. Their handlers get it in this order. */
    public List<Subscription> subscriptions() {
        return subscriptions;
    }

    /** For a message that came through a filter set, the ids of the filters that it matched, in no order. Otherwise empty. */
    public List<String> matches() {
        return matches.ids();
    }

    /** By id, the JSON payloads of those {@link #matches} that have one. Empty without {@link SubscribeOptions#payloads}. */
    public Map<String, String> payloads() {
        return matches.payloads();
    }

    /** For an event that the broker stored, its place among all those: from 1, and only growing. Otherwise 0. */
    public long offset() {
        return offset;
    }

    /** Whether its durable subscription or group may have been sent this event before. */
    public boolean isRedelivered() {
        return redelivered;
    }

    /** Tells the broker, without waiting, that it need not keep this event. It does nothing unless the subscription is durable or in a group. */
    public void ack() {
        settle(Wire.SETTLE_ACK);
    }

    /** Gives the event back to be delivered again: in a group, to another member if there is one, and at the cost of a try. */
    public void nack() {
        settle(Wire.SETTLE_NACK);
    }

    /** Asks, without waiting, for more time: the queue's ack timeout starts again. Any thread may call it. */
    public void inProgress() {
        settle(Wire.SETTLE_IN_PROGRESS);
    }

    /**
     * Acknowledges this event and publishes up to 4,096 results in one commit, or does neither, and waits for the answer.
     * The results must fit one frame. If the broker refuses them, the event is given back, unless you acknowledge by hand.
     *
     * @throws SluiceException with {@code CONFLICT} if the event was settled meanwhile or its subscription has ended, and
     *     with {@code DISCONNECTED} if the outcome is unknown. Do not try again then: the event comes again if it must.
     * @throws IllegalStateException if the message is not from a queue, or has been answered by another step
     */
    public void ackAndPublish(List<Message> results) {
        queueSubscription().awaitStep(this, results);
    }

    /** As {@link #ackAndPublish}, but it waits only while the client's buffer is full. */
    public CompletableFuture<Void> ackAndPublishAsync(List<Message> results) {
        return queueSubscription().step(this, results);
    }

    @Override
    public String toString() {
        return topic + (headers.isEmpty() ? " " : " " + headers + " ") + text();
    }

    /** Its length on the wire. Throws {@link SluiceException} if a broker with that limit would refuse it. */
    int checkedLength(int maxEventBytes) {
        long length = encodedLength();
        SluiceException fault = EventLayout.sizeFault(length, headers.size(), maxEventBytes);
        fault = fault != null ? fault : EventLayout.topicFault(topicBytes, 0, topicBytes.length);
        if (fault != null) {
            throw fault;
        }
        return (int) length;
    }

    private long encodedLength() {
        long length = 1 + sizeOf(topicBytes.length) + sizeOf(body.length);
        if (!headers.isEmpty()) {
            length += FrameWriter.varintSize(headers.size());
            for (Map.Entry<String, String> header : headers.entrySet()) {
                length += sizeOf(header.getKey().getBytes(UTF_8).length)
                        + sizeOf(header.getValue().getBytes(UTF_8).length);
            }
        }
        return length;
    }

    void writeTo(FrameWriter out) {
        EventLayout.writeStart(out, row, topicBytes, 0, topicBytes.length, headers.size());
        if (!headers.isEmpty()) {
            headers.forEach((name, value) -> out.text(name).text(value));
        }
        out.bytes(body);
    }

    private void settle(int outcome) {
        if (!isInStep) {
            subscriptions.forEach(subscription -> subscription.settle(offset, outcome));
        }
    }

    /** A queue's event comes separately for each subscription. */
    private Subscription queueSubscription() {
        if (subscriptions.size() != 1 || !subscriptions.get(0).isNamed()) {
            throw new IllegalStateException("only a message from a queue can be acknowledged with results");
        }
        return subscriptions.get(0);
    }

    private static long sizeOf(int length) {
        return (long) FrameWriter.varintSize(length) + length;
    }
}
