package io.sluice.broker.internal.protocol.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import io.sluice.broker.internal.protocol.ClientText;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A value in a request's JSON. An object or an array stays the bytes that it came as, so that its numbers keep their digits.
 *
 * @param text that of a string, a number or a literal, and otherwise empty
 */
record JsonValue(JsonToken kind, String text, Span source) {
    // A parser that guesses the encoding, or skips a byte order mark, may not count bytes.
    private static final JsonFactory FACTORY = JsonFactory.builder()
            .disable(JsonFactory.Feature.CHARSET_DETECTION)
            .disable(JsonFactory.Feature.INTERN_FIELD_NAMES)
            .build();

    /**
     * Visits each member of the one object in that text. Throws {@link HttpError} if it holds anything else.
     *
     * @param what names the text in an error
     */
    static void forEachMember(Span json, String what, BiConsumer<String, JsonValue> visitor) {
        forEachChild(json, JsonToken.START_OBJECT, what, visitor);
    }

    /** As {@link #forEachMember}, for an array. */
    static void forEachElement(Span json, String what, Consumer<JsonValue> visitor) {
        forEachChild(json, JsonToken.START_ARRAY, what, (name, element) -> visitor.accept(element));
    }

    boolean isObject() {
        return kind == JsonToken.START_OBJECT;
    }

    boolean isString() {
        return kind == JsonToken.VALUE_STRING;
    }

    boolean isNull() {
        return kind == JsonToken.VALUE_NULL;
    }

    /** As it was written, without the white space between its tokens. */
    String toCompactJson() {
        byte[] compact = new byte[source.length()];
        int length = 0;
        boolean isInString = false;
        boolean isEscaped = false;
        for (int i = source.at(); i < source.end(); i++) {
            byte next = source.bytes()[i];
            if (isInString || !Character.isWhitespace(next)) {
                compact[length++] = next;
            }
            isInString ^= next == '"' && !isEscaped;
            isEscaped = next == '\\' && !isEscaped;
        }
        return new String(compact, 0, length, UTF_8);
    }

    private static void forEachChild(Span whole, JsonToken start, String what, BiConsumer<String, JsonValue> visitor) {
        Span json = whole.withoutByteOrderMark();
        String kind = start == JsonToken.START_OBJECT ? "object" : "array";
        if (!json.isUtf8()) {
            throw HttpError.badRequest(what + " is not UTF-8");
        }
        try (JsonParser parser = FACTORY.createParser(json.bytes(), json.at(), json.length())) {
            if (parser.nextToken() != start) {
                throw HttpError.badRequest(what + " is not a JSON " + kind);
            }
            while (!parser.nextValue().isStructEnd()) {
                visitor.accept(requireNonNullElse(parser.currentName(), ""), read(parser, json));
            }
            if (parser.nextToken() != null) {
                throw HttpError.badRequest(
                        what + " goes on after its JSON " + kind + placeOf(parser.currentTokenLocation())
                                + " (curl -d joins a file's lines; --data-binary does not)");
            }
        } catch (JsonProcessingException e) {
            // Jackson goes on to advise on its own settings, and to describe its source.
            String cause = e.getOriginalMessage()
                    .replaceFirst("(?s)(: enable `|, from `| \\((start marker|for \\w+ starting) at).*", "");
            throw HttpError.badRequest(
                    what + " is not JSON" + placeOf(e.getLocation()) + ": " + ClientText.excerpt(cause));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static JsonValue read(JsonParser parser, Span json) throws IOException {
        JsonToken kind = parser.currentToken();
        int from = json.at() + (int) parser.currentTokenLocation().getByteOffset();
        String text = kind.isStructStart() ? "" : parser.getText();
        parser.skipChildren();
        int to = kind.isStructStart() || kind == JsonToken.VALUE_STRING
                ? json.at() + (int) parser.currentLocation().getByteOffset()
                : from + text.length();
        return new JsonValue(kind, text, json.between(from, to));
    }

    private static String placeOf(@Nullable JsonLocation location) {
        if (location == null) {
            return "";
        }
        return " at " + (location.getLineNr() > 1 ? "line " + location.getLineNr() + ", " : "") + "column "
                + location.getColumnNr();
    }
}
