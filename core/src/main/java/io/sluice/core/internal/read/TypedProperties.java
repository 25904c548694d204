package io.sluice.core.internal.read;

import java.nio.ByteBuffer;
import java.util.Map;

/**
 * Where an event has its properties, for {@code $property}. Those of an AMQP message are a JSON object, so that they keep
 * their types. It ends the value of the last header, whose name is {@link #MARK} and the object's length. Any other event's
 * properties are its headers.
 */
public final class TypedProperties {
    /** No UTF-8 has this byte, so no client can send such a header and no filter can name it. */
    public static final byte MARK = (byte) 0xFF;

    /** For an event that has only headers: the one that each of JMS's names stands for. */
    public static final Map<String, String> JMS_HEADERS =
            Map.of("JMSType", "type", "JMSCorrelationID", "correlation-id", "JMSPriority", "priority");

    private static final int NAME_BYTES = 1 + Integer.BYTES;

    private TypedProperties() {}

    public static byte[] headerName(int jsonBytes) {
        return ByteBuffer.allocate(NAME_BYTES).put(MARK).putInt(jsonBytes).array();
    }

    /** Of the object, or 0 if the event has none. */
    public static int length(EventBatch events, int event) {
        int last = events.endOfHeaders(event) - 1;
        return last >= events.firstHeader(event)
                        && events.nameLength(last) == NAME_BYTES
                        && events.data()[events.nameAt(last)] == MARK
                ? ByteBuffer.wrap(events.data()).getInt(events.nameAt(last) + 1)
                : 0;
    }

    /** Where the object ends in {@link EventBatch#data}. */
    public static int end(EventBatch events, int event) {
        int last = events.endOfHeaders(event) - 1;
        return events.valueAt(last) + events.valueLength(last);
    }
}
