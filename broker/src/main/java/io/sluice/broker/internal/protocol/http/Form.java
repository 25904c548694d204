package io.sluice.broker.internal.protocol.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.broker.internal.admin.Json;
import io.sluice.broker.internal.protocol.ClientText;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A body of the type {@code application/x-www-form-urlencoded}. */
final class Form {
    private static final int MAX_FIELDS = 10_000;

    private final Map<String, List<String>> fields = new LinkedHashMap<>();

    Form(Span body) {
        for (int at = body.at(), count = 1; at < body.end(); count++) {
            if (count > MAX_FIELDS) {
                throw HttpError.tooLarge("a form has at most " + MAX_FIELDS + " fields");
            }
            Span field = body.between(at, body.indexOf('&', at));
            at = field.end() + 1;
            if (field.length() > 0) {
                int equals = field.indexOf('=', field.at());
                String name = decode(field.between(field.at(), equals), "the name of the form's field " + count);
                Span value = field.between(Math.min(equals + 1, field.end()), field.end());
                fields.computeIfAbsent(name, unused -> new ArrayList<>(1))
                        .add(decode(value, "the form's field '" + ClientText.excerpt(name) + "'"));
            }
        }
    }

    /** The JSON in the field {@code payload}, or null if the form is a row. Beside other fields, a payload may be any text. */
    @Nullable
    Span payload() {
        List<String> values = fields.getOrDefault("payload", List.of());
        if (values.size() != 1) {
            return null;
        }
        Span text =
                Span.of(values.get(0).getBytes(UTF_8)).withoutByteOrderMark().trimmed();
        return fields.size() == 1 || text.startsWith('{') || text.startsWith('[') ? text : null;
    }

    /** An object of strings. A name that is repeated has an array of them. */
    Span toRow() {
        Json row = new Json();
        fields.forEach((name, values) -> row.with(name, values.size() == 1 ? values.get(0) : values));
        return Span.of(row.toString().getBytes(UTF_8));
    }

    private static String decode(Span encoded, String what) {
        String text = new String(encoded.bytes(), encoded.at(), encoded.length(), ISO_8859_1);
        return ClientText.percentDecoded(text.replace('+', ' '), what);
    }
}
