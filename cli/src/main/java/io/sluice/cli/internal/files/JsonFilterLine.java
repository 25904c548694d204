package io.sluice.cli.internal.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import io.sluice.core.internal.read.JsonScanner;
import io.sluice.core.internal.value.JsonValues;
import io.sluice.core.internal.value.Texts;
import java.io.IOException;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads a line like {@code {"id":…,"where":…,"topic":…,"payload":…,"expires":…}}. */
final class JsonFilterLine {
    private static final JsonFactory JSON = new JsonFactory();
    private static final int MAX_KEY_LENGTH = 40;

    private final String line;
    private final JsonParser parser;
    private final Set<String> keys = new HashSet<>();

    private @Nullable String id;
    private @Nullable String where;
    private @Nullable String topic;
    private @Nullable String payload;
    private @Nullable String expires;
    private int whereAt;

    private JsonFilterLine(String line, JsonParser parser) {
        this.line = line;
        this.parser = parser;
    }

    /** No filter starts with a brace, but an id before a tab may. */
    static boolean isOne(String line) {
        if (!line.stripLeading().startsWith("{")) {
            return false;
        }
        byte[] bytes = line.indexOf('\t') < 0 ? null : line.getBytes(UTF_8);
        return bytes == null || new JsonScanner().isValid(bytes, 0, bytes.length);
    }

    /** Throws {@link FilterLine.Fault}. */
    static FilterLine read(long number, String line) {
        try (JsonParser parser = JSON.createParser(line)) {
            return new JsonFilterLine(line, parser).object(number);
        } catch (IOException e) {
            int at = e instanceof JsonProcessingException json && json.getLocation() != null
                    ? (int) json.getLocation().getCharOffset()
                    : 0;
            throw notJson(line, at);
        }
    }

    private FilterLine object(long number) throws IOException {
        parser.nextToken();
        while (parser.nextToken() == JsonToken.FIELD_NAME) {
            member(parser.currentName(), tokenAt());
        }
        if (parser.nextToken() != null) {
            throw notJson(line, tokenAt());
        }
        if (id == null || where == null) {
            throw new FilterLine.Fault(1, "the object has no \"" + (id == null ? "id" : "where") + "\"");
        }
        return new FilterLine(number, id, where, this::columnInLine, topic, payload, expires);
    }

    private void member(String key, int keyAt) throws IOException {
        if (!keys.add(key)) {
            throw fault(line, keyAt, "\"" + key + "\" is given twice");
        }
        JsonToken value = parser.nextToken();
        switch (key) {
            case "id" -> id = scalar(key, value == JsonToken.VALUE_NUMBER_INT, "a string or an integer");
            case "where" -> {
                whereAt = tokenAt() + 1;
                where = scalar(key, false, "a string");
            }
            case "topic" -> topic = scalar(key, false, "a string");
            case "expires" -> expires = scalar(key, value.isNumeric(), "a time or an age");
            case "payload" -> payload = value == JsonToken.VALUE_NULL ? null : asWritten();
            // A listing has it, and can be loaded again.
            case "matches" -> parser.skipChildren();
            default ->
                throw fault(
                        line,
                        keyAt,
                        "unknown key \"" + Texts.abbreviate(key, MAX_KEY_LENGTH)
                                + "\"; the keys are id, where, topic, payload and expires");
        }
    }

    /** The text of a string or of an allowed number. A JSON null counts as absent. */
    private @Nullable String scalar(String key, boolean isAllowedNumber, String expected) throws IOException {
        if (parser.currentToken() == JsonToken.VALUE_STRING || isAllowedNumber) {
            return parser.getText();
        } else if (parser.currentToken() == JsonToken.VALUE_NULL) {
            return null;
        }
        throw fault(line, tokenAt(), "\"" + key + "\" is " + expected);
    }

    private String asWritten() throws IOException {
        int from = tokenAt();
        if (parser.currentToken().isNumeric() || parser.currentToken().isBoolean()) {
            return parser.getText();
        }
        parser.skipChildren().finishToken();
        return line.substring(from, (int) parser.currentLocation().getCharOffset());
    }

    private int tokenAt() {
        return (int) parser.currentTokenLocation().getCharOffset();
    }

    /** One character of the filter may be an escape of several in the line. */
    private int columnInLine(int column) {
        int at = whereAt;
        for (int chars = Objects.requireNonNull(where).offsetByCodePoints(0, column - 1); chars > 0; chars--) {
            at += line.charAt(at) != '\\' ? 1 : line.charAt(at + 1) == 'u' ? 6 : 2;
        }
        return line.codePointCount(0, at) + 1;
    }

    private static FilterLine.Fault notJson(String line, int at) {
        byte[] bytes = line.getBytes(UTF_8);
        return fault(line, at, Objects.requireNonNullElse(JsonValues.fault(bytes, 0, bytes.length), "not JSON"));
    }

    private static FilterLine.Fault fault(String line, int at, String cause) {
        return new FilterLine.Fault(line.codePointCount(0, Math.max(0, Math.min(at, line.length()))) + 1, cause);
    }
}
