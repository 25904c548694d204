package io.sluice.broker;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads JSON into maps, lists, strings, BigDecimals, booleans and nulls. */
public final class JsonTree {
    private JsonTree() {}

    public static @Nullable Object parse(String json) {
        try (JsonParser parser = new JsonFactory().createParser(json)) {
            parser.enable(JsonParser.Feature.STRICT_DUPLICATE_DETECTION).nextToken();
            Object value = read(parser);
            assertThat(parser.nextToken()).as("after %s", json).isNull();
            return value;
        } catch (IOException e) {
            throw new AssertionError(json, e);
        }
    }

    /** What is at that path of keys and indexes, or null. */
    public static @Nullable Object at(@Nullable Object tree, Object... path) {
        Object value = tree;
        for (Object step : path) {
            value = step instanceof Integer index
                    ? list(value).get(index)
                    : map(value).get(step);
        }
        return value;
    }

    /** Is empty for null. */
    @SuppressWarnings("unchecked")
    public static Map<String, @Nullable Object> map(@Nullable Object value) {
        return value == null ? new HashMap<>() : (Map<String, @Nullable Object>) value;
    }

    /** Is empty for null. */
    public static List<?> list(@Nullable Object value) {
        return value == null ? List.of() : (List<?>) value;
    }

    private static @Nullable Object read(JsonParser parser) throws IOException {
        if (parser.hasToken(JsonToken.START_OBJECT)) {
            Map<String, @Nullable Object> members = new LinkedHashMap<>();
            while (!parser.nextValue().isStructEnd()) {
                members.put(parser.currentName(), read(parser));
            }
            return members;
        }
        if (parser.hasToken(JsonToken.START_ARRAY)) {
            List<@Nullable Object> elements = new ArrayList<>();
            while (!parser.nextToken().isStructEnd()) {
                elements.add(read(parser));
            }
            return elements;
        }
        return switch (parser.currentToken()) {
            case VALUE_STRING -> parser.getText();
            case VALUE_TRUE, VALUE_FALSE -> parser.getBooleanValue();
            case VALUE_NULL -> null;
            default -> parser.getDecimalValue();
        };
    }
}
