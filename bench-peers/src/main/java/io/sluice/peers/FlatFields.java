package io.sluice.peers;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import java.io.IOException;
import java.util.function.BiConsumer;

/** Reads an event for a peer that takes fields and not JSON, with Jackson's streaming parser. */
final class FlatFields {
    private static final JsonFactory JSON = new JsonFactory();

    private FlatFields() {}

    /** Gives each text or number, as a String, Long or Double, under its dotted path. */
    static void read(String json, BiConsumer<String, Object> fields) throws IOException {
        try (JsonParser parser = JSON.createParser(json)) {
            parser.nextToken();
            readObject(parser, "", fields);
        }
    }

    private static void readObject(JsonParser parser, String prefix, BiConsumer<String, Object> fields)
            throws IOException {
        for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
            String path = prefix.isEmpty() ? name : prefix + name;
            switch (parser.nextToken()) {
                case START_OBJECT -> readObject(parser, path + ".", fields);
                case VALUE_STRING -> fields.accept(path, parser.getText());
                case VALUE_NUMBER_INT -> fields.accept(path, parser.getLongValue());
                case VALUE_NUMBER_FLOAT -> fields.accept(path, parser.getDoubleValue());
                default -> parser.skipChildren();
            }
        }
    }
}
