package io.sluice.broker.internal.event;

import io.sluice.core.FilterSyntaxException;
import io.sluice.core.internal.read.ColumnScope;
import io.sluice.core.internal.read.EventBatch;
import io.sluice.core.internal.read.FieldReader;
import io.sluice.core.internal.read.Schema;
import io.sluice.core.internal.syntax.Expr;
import io.sluice.core.internal.syntax.FieldPath;
import io.sluice.core.internal.syntax.Parser;
import io.sluice.core.internal.value.Kinds;
import io.sluice.core.internal.value.Value;
import java.math.BigDecimal;
import java.math.MathContext;
import org.jspecify.annotations.Nullable;

/** Reads the field by which a newer event replaces an older one. One thread at a time may use it. */
public final class KeyField {
    private final FieldPath path;
    private final FieldReader reader;
    private final ColumnScope scope;

    /** Throws {@link IllegalArgumentException} unless the text names a field as a filter would. */
    public KeyField(String field) {
        try {
            if (!(Parser.parse(field + " IS NULL") instanceof Expr.IsNull test
                    && test.subject() instanceof FieldPath named)) {
                throw notAField(field, null);
            }
            this.path = named;
        } catch (FilterSyntaxException e) {
            throw notAField(field, e);
        }
        Schema schema = new Schema();
        schema.acquire(path);
        this.reader = FieldReader.ofScalars(schema);
        this.scope = new ColumnScope(schema);
    }

    /** The field's value as a text. Null unless it is a text, a number or a boolean. */
    public @Nullable String keyOf(EventBatch events, int event) {
        scope.moveTo(reader.read(events.slice(event, event + 1)), 0);
        Value value = scope.resolve(path);
        if (value instanceof Value.Num number) {
            return number.isLong() ? Long.toString(number.toLong()) : decimal(number.nearest());
        }
        return value instanceof Value.Bool ? String.valueOf(value.equals(Value.TRUE)) : Kinds.text(value);
    }

    /** The shortest that reads back the same. Keys are stored, and {@link Double#toString} differs between JDKs. */
    private static String decimal(double number) {
        for (int digits = 15; Double.isFinite(number); digits++) {
            BigDecimal rounded = new BigDecimal(number).round(new MathContext(digits));
            if (rounded.doubleValue() == number) {
                return rounded.stripTrailingZeros().toString();
            }
        }
        return String.valueOf(number);
    }

    private static IllegalArgumentException notAField(String field, @Nullable Throwable cause) {
        return new IllegalArgumentException(
                "the key '" + field + "' is not a field; write one like symbol, order.id or $topic", cause);
    }
}
