package io.sluice.broker.internal.protocol.http;

import com.fasterxml.jackson.core.JsonToken;
import io.sluice.broker.internal.protocol.ClientText;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The members of an object in a request. One of the wrong type gets an {@link HttpError} that names it. */
final class JsonObject {
    private static final int MAX_MEMBERS = 256;

    private final Map<String, JsonValue> members = new LinkedHashMap<>();

    private JsonObject() {}

    /** {@code what} names the text in an error. */
    static JsonObject parse(Span json, String what) {
        JsonObject object = new JsonObject();
        JsonValue.forEachMember(json, what, (name, value) -> {
            if (object.members.put(name, value) != null) {
                throw HttpError.badRequest("the key '" + ClientText.excerpt(name) + "' is given twice");
            }
            if (object.members.size() > MAX_MEMBERS) {
                throw HttpError.badRequest(what + " has more than " + MAX_MEMBERS + " keys");
            }
        });
        return object;
    }

    static JsonObject empty() {
        return new JsonObject();
    }

    Set<String> names() {
        return members.keySet();
    }

    /** A misspelt {@code where} must not turn into a filter that takes everything. */
    void allowOnly(List<String> names) {
        for (String name : members.keySet()) {
            if (!names.contains(name)) {
                throw HttpError.badRequest(
                        "there is no key '" + ClientText.excerpt(name) + "'; there are " + String.join(", ", names));
            }
        }
    }

    /** Also if its value is null. */
    boolean has(String name) {
        return members.containsKey(name);
    }

    /** Like the methods below, it gives null for a member that is absent or null. */
    @Nullable
    JsonValue get(String name) {
        JsonValue value = members.get(name);
        return value == null || value.isNull() ? null : value;
    }

    @Nullable
    String text(String name) {
        return textOf(name, JsonValue::isString, "a string");
    }

    @Nullable
    String textOrInteger(String name) {
        return textOf(
                name,
                value -> value.isString() || value.kind() == JsonToken.VALUE_NUMBER_INT,
                "a string or an integer");
    }

    @Nullable
    String textOrNumber(String name) {
        return textOf(name, value -> value.isString() || value.kind().isNumeric(), "a string or a number");
    }

    boolean isTrue(String name) {
        return Boolean.parseBoolean(textOf(name, value -> value.kind().isBoolean(), "true or false"));
    }

    private @Nullable String textOf(String name, Predicate<JsonValue> isRightType, String type) {
        JsonValue value = get(name);
        if (value == null) {
            return null;
        }
        if (!isRightType.test(value)) {
            throw HttpError.badRequest(name + " must be " + type);
        }
        String text = value.text();
        for (int i = 0; i < text.length(); i += Character.charCount(text.codePointAt(i))) {
            // UTF-8 cannot hold it, so the text would change as it is stored.
            if (Character.getType(text.codePointAt(i)) == Character.SURROGATE) {
                throw HttpError.badRequest(name + " has half of a surrogate pair");
            }
        }
        return text;
    }
}
