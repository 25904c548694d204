package io.sluice.rules.internal.run;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import io.sluice.core.internal.syntax.Builtin;
import io.sluice.core.internal.syntax.Expr;
import io.sluice.core.internal.syntax.FieldPath;
import io.sluice.core.internal.value.Casts;
import io.sluice.core.internal.value.Value;
import io.sluice.rules.RejectedEventException;
import io.sluice.rules.internal.state.Values;
import io.sluice.rules.internal.syntax.Statement;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Writes a statement's columns as a JSON object. */
final class JsonRows {
    private static final JsonFactory JSON = JsonFactory.builder()
            .enable(JsonWriteFeature.COMBINE_UNICODE_SURROGATES_IN_UTF8)
            .build();

    private final List<Statement.Column> columns;
    private final int maxBytes;

    // The instant that was written last, which the rows of one window share.
    private Value.Time lastTime = new Value.Time(0);
    private String lastTimeText = Instant.EPOCH.toString();

    JsonRows(List<Statement.Column> columns, int maxBytes) {
        this.columns = columns;
        this.maxBytes = maxBytes;
    }

    /** Throws {@link RejectedEventException} for a row that is too long. */
    byte[] write(Function<Expr, Value> values) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream(128);
        try (JsonGenerator out = JSON.createGenerator(bytes)) {
            out.writeStartObject();
            for (Statement.Column column : columns) {
                Value value = values.apply(column.value());
                out.writeFieldName(column.name());
                write(
                        value instanceof Value.Untyped cell && isName(column.value())
                                ? new Value.Text(cell.value())
                                : value,
                        out);
                if (bytes.size() + out.getOutputBuffered() > maxBytes) {
                    throw new RejectedEventException(
                            RejectedEventException.Reason.TOO_COSTLY,
                            "the row is longer than the limit of " + maxBytes + " bytes");
                }
            }
            out.writeEndObject();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }

    /** Headers and the levels of topics name things, and stay texts even where they are all digits. */
    private static boolean isName(Expr expr) {
        return (expr instanceof Expr.Call call && call.function() == Builtin.TOPIC_LEVEL)
                || (expr instanceof FieldPath path && path.root() == FieldPath.Root.HEADERS);
    }

    private void write(Value written, JsonGenerator out) throws IOException {
        Value value = Values.shown(written);
        if (value instanceof Value.Text text) {
            out.writeString(text.value());
        } else if (value instanceof Value.Num number && number.isLong()) {
            out.writeNumber(number.toLong());
        } else if (value instanceof Value.Num number && Double.isFinite(number.nearest())) {
            out.writeNumber(requireNonNull(Casts.toText(number)).value());
        } else if (value instanceof Value.Bool bool) {
            out.writeBoolean(bool.value());
        } else if (value instanceof Value.Time time) {
            lastTimeText =
                    time.equals(lastTime) ? lastTimeText : time.toInstant().toString();
            lastTime = time;
            out.writeString(lastTimeText);
        } else if (value instanceof Value.Array array) {
            out.writeStartArray();
            for (Value item : array.items()) {
                write(item, out);
            }
            out.writeEndArray();
        } else if (value instanceof Value.Obj object) {
            out.writeStartObject();
            for (Map.Entry<String, Value> member : object.members().entrySet()) {
                out.writeFieldName(member.getKey());
                write(member.getValue(), out);
            }
            out.writeEndObject();
        } else {
            out.writeNull();
        }
    }
}
