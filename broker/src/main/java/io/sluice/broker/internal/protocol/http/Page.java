package io.sluice.broker.internal.protocol.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.sluice.broker.internal.protocol.FrameEncoder;
import io.sluice.broker.internal.routing.PutResult;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The body of an answer that is sent whole. */
@SuppressWarnings("ArrayRecordComponent") // It is never compared.
record Page(HttpResponseStatus status, String contentType, byte[] bytes) {
    private static final JsonFactory FACTORY = new JsonFactory();

    /** Writes the members of the object that stands for a value. */
    interface Members<T> {
        void write(T value, JsonGenerator out) throws IOException;
    }

    /** {@code json} is its text, as {@link Object#toString} gives it. */
    static Page json(HttpResponseStatus status, Object json) {
        return new Page(status, "application/json", (json + "\n").getBytes(UTF_8));
    }

    static Page json(Object json) {
        return json(HttpResponseStatus.OK, json);
    }

    static Page count(String name, long count) {
        return json("{\"" + name + "\":" + count + "}");
    }

    /** For JSON with envelopes or matches, which have their own encoder. */
    static Page encoded(Consumer<FrameEncoder> json) {
        return new Page(
                HttpResponseStatus.OK, "application/json", FrameEncoder.toBytes(json.andThen(out -> out.text("\n"))));
    }

    static <T> Page object(T value, Members<T> members) {
        StringWriter text = new StringWriter();
        try (JsonGenerator out = FACTORY.createGenerator(text)) {
            out.writeStartObject();
            members.write(value, out);
            out.writeEndObject();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return json(text);
    }

    static void writeWarnings(PutResult result, JsonGenerator out) throws IOException {
        if (!result.warnings().isEmpty()) {
            out.writeFieldName("warnings");
            out.writeArray(
                    result.warnings().toArray(String[]::new),
                    0,
                    result.warnings().size());
        }
    }

    /** One page of a listing. {@code next} is the {@code after} of the next page, or null at the end. */
    static <T> Page listing(String name, List<T> rows, Members<T> members, @Nullable String next) {
        return object(rows, (all, out) -> {
            out.writeArrayFieldStart(name);
            for (T row : all) {
                out.writeStartObject();
                members.write(row, out);
                out.writeEndObject();
            }
            out.writeEndArray();
            out.writeStringField("next", next);
        });
    }
}
