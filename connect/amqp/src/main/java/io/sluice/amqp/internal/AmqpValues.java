package io.sluice.amqp.internal;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import io.sluice.broker.internal.event.ReplyHeaders;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Array;
import java.util.Base64;
import java.util.Date;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.qpid.protonj2.types.Binary;
import org.apache.qpid.protonj2.types.Decimal128;
import org.apache.qpid.protonj2.types.Decimal32;
import org.apache.qpid.protonj2.types.Decimal64;
import org.apache.qpid.protonj2.types.DescribedType;
import org.apache.qpid.protonj2.types.UnsignedLong;
import org.jspecify.annotations.Nullable;

/** AMQP's values as JSON and as text, for filters and the other protocols. */
final class AmqpValues {
    private static final JsonFactory JSON = new JsonFactory();

    // How JMS shows an id that is not a string.
    private static final String UUID_ID = "ID:AMQP_UUID:";
    private static final String NUMBER_ID = "ID:AMQP_ULONG:";

    private AmqpValues() {}

    static byte[] toJson(@Nullable Object value) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream(128);
        try (JsonGenerator out = JSON.createGenerator(bytes)) {
            write(value, out);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }

    static String toText(Object value) {
        return value instanceof Binary binary
                ? Base64.getEncoder().encodeToString(binary.asByteArray())
                : value instanceof Date date ? date.toInstant().toString() : value.toString();
    }

    /** Of a message id or a correlation id. {@link #toId} turns it back. */
    static String idToText(Object id) {
        return id instanceof UUID
                ? UUID_ID + id
                : id instanceof UnsignedLong
                        ? NUMBER_ID + id
                        : id instanceof Binary binary ? ReplyHeaders.toBase64(binary.asByteArray()) : id.toString();
    }

    /** As JMS's getters show it, which is what a selector is written with. */
    static String idInJms(Object id) {
        return id instanceof Binary binary
                ? "ID:AMQP_BINARY:" + HexFormat.of().withUpperCase().formatHex(binary.asByteArray())
                : idToText(id);
    }

    static Object toId(String text) {
        try {
            byte[] binary = ReplyHeaders.decodeBinary(text);
            return binary != null
                    ? new Binary(binary)
                    : text.startsWith(UUID_ID)
                            ? UUID.fromString(text.substring(UUID_ID.length()))
                            : text.startsWith(NUMBER_ID)
                                    ? UnsignedLong.valueOf(text.substring(NUMBER_ID.length()))
                                    : text;
        } catch (IllegalArgumentException e) {
            return text;
        }
    }

    /** The decoder has bounded the depth. */
    private static void write(@Nullable Object value, JsonGenerator out) throws IOException {
        if (value == null) {
            out.writeNull();
        } else if (value instanceof Boolean flag) {
            out.writeBoolean(flag);
        } else if (value instanceof Number number && !isDecimal(number)) {
            writeNumber(number, out);
        } else if (value instanceof Map<?, ?> map) {
            out.writeStartObject();
            for (Map.Entry<?, ?> member : map.entrySet()) {
                out.writeFieldName(String.valueOf(member.getKey()));
                write(member.getValue(), out);
            }
            out.writeEndObject();
        } else if (value instanceof List<?> list) {
            out.writeStartArray();
            for (Object element : list) {
                write(element, out);
            }
            out.writeEndArray();
        } else if (value.getClass().isArray()) {
            out.writeStartArray();
            for (int i = 0; i < Array.getLength(value); i++) {
                write(Array.get(value, i), out);
            }
            out.writeEndArray();
        } else if (value instanceof DescribedType described) {
            write(described.getDescribed(), out);
        } else {
            out.writeString(toText(value));
        }
    }

    /** A float is widened, as a JMS selector does before it compares. */
    private static void writeNumber(Number number, JsonGenerator out) throws IOException {
        if (!(number instanceof Float || number instanceof Double)) {
            out.writeNumber(number.toString());
        } else if (Double.isFinite(number.doubleValue())) {
            out.writeNumber(number.doubleValue());
        } else {
            out.writeNull();
        }
    }

    /** The library does not work out their values. */
    private static boolean isDecimal(Number number) {
        return number instanceof Decimal32 || number instanceof Decimal64 || number instanceof Decimal128;
    }
}
