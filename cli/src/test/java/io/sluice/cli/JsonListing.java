package io.sluice.cli;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** Turns JSON into a line for each value, such as {@code .backlog.events = 3} or {@code .uptime_seconds is a number}. */
final class JsonListing {
    /** The paths of values that are for people, or that depend on the machine, the timing or the engine's workings. */
    private static final Pattern VARYING = Pattern.compile(String.join(
            "|",
            ".*\\.(id|next|client|message|error|plan|version|simd|heap_bytes|(uptime|load|match)_seconds)(\\[])?",
            "\\.(connections|disconnects|logins|memory|engine\\.state)\\..*",
            "\\.latency\\.(match|publish|delivery)\\[]",
            "\\.store\\.(bytes|epoch)",
            "\\.recent\\..*"));

    private JsonListing() {}

    /** Takes one value, or JSON Lines. */
    static List<String> facts(String json) throws IOException {
        return facts(json, VARYING);
    }

    /** The same, with each value's type in its place. */
    static List<String> types(String json) throws IOException {
        return facts(json, Pattern.compile(".*"));
    }

    private static List<String> facts(String json, Pattern varying) throws IOException {
        List<String> facts = new ArrayList<>();
        try (JsonParser parser = new JsonFactory().createParser(json)) {
            while (parser.nextToken() != null) {
                addValue(parser, "", varying, facts);
            }
        }
        return facts;
    }

    private static void addValue(JsonParser parser, String path, Pattern varying, List<String> facts)
            throws IOException {
        JsonToken token = parser.currentToken();
        if (token == JsonToken.START_OBJECT) {
            while (parser.nextToken() != JsonToken.END_OBJECT) {
                String member = path + "." + parser.currentName();
                parser.nextToken();
                addValue(parser, member, varying, facts);
            }
        } else if (token == JsonToken.START_ARRAY) {
            facts.add(path + " is an array");
            while (parser.nextToken() != JsonToken.END_ARRAY) {
                addValue(parser, path + "[]", varying, facts);
            }
        } else if (varying.matcher(path).matches() && token != JsonToken.VALUE_NULL) {
            facts.add(
                    path + (token.isNumeric() ? " is a number" : token.isBoolean() ? " is a boolean" : " is a string"));
        } else {
            facts.add(
                    path + " = " + (token == JsonToken.VALUE_STRING ? '"' + parser.getText() + '"' : parser.getText()));
        }
    }
}
