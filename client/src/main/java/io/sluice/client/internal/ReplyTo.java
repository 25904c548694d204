package io.sluice.client.internal;

import java.util.UUID;

/** How a request says where its reply goes, whatever the protocol. */
public final class ReplyTo {
    /** Its value is a topic, or STOMP's {@code /topic/NAME} or {@code /queue/NAME}. */
    public static final String HEADER = "reply-to";

    public static final String CORRELATION_HEADER = "correlation-id";

    /** The events of a topic that starts with this reach only the connection that has subscribed to it first. */
    public static final String TEMPORARY = "$sluice-temp/";

    public static final String QUEUE = "/queue/";
    public static final String TOPIC = "/topic/";

    private ReplyTo() {}

    public static String newTemporaryTopic() {
        return TEMPORARY + UUID.randomUUID();
    }

    public static boolean isTemporary(String topic) {
        return topic.startsWith(TEMPORARY);
    }

    /** The topic that a value of {@link #HEADER} stands for. */
    public static String topicOf(String value) {
        return value.startsWith(QUEUE) || value.startsWith(TOPIC) ? value.substring(QUEUE.length()) : value;
    }
}
