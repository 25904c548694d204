package io.sluice.cli.internal.report;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.sluice.core.internal.value.JsonValues;
import io.sluice.core.internal.value.Value;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A JSON value from the broker. What it lacks reads as 0, as empty text or as an empty list. */
public final class Answer {
    private static final JsonFactory JSON = new JsonFactory();

    private final Value value;

    private Answer(Value value) {
        this.value = value;
    }

    public static Answer parse(byte[] json) {
        return new Answer(JsonValues.parse(json, 0, json.length));
    }

    /** The text of each object in the arrays that are members of an object. */
    public static List<byte[]> elements(byte[] json) throws IOException {
        List<byte[]> elements = new ArrayList<>();
        try (JsonParser parser = JSON.createParser(json)) {
            parser.nextToken();
            for (JsonToken token; (token = parser.nextToken()) != null; ) {
                if (token == JsonToken.START_OBJECT) {
                    int from = (int) parser.currentTokenLocation().getByteOffset();
                    int to = (int) parser.skipChildren().currentTokenLocation().getByteOffset() + 1;
                    elements.add(Arrays.copyOfRange(json, from, to));
                }
            }
        }
        return elements;
    }

    public Answer get(String name) {
        return new Answer(
                value instanceof Value.Obj object ? object.members().getOrDefault(name, Value.MISSING) : Value.MISSING);
    }

    public boolean exists() {
        return value != Value.MISSING;
    }

    public String text() {
        return value instanceof Value.Text text ? text.value() : "";
    }

    public long count() {
        return value instanceof Value.Num number ? number.toLong() : 0;
    }

    boolean isNumber() {
        return value instanceof Value.Num;
    }

    double number() {
        return value instanceof Value.Num number ? number.nearest() : 0;
    }

    boolean isTrue() {
        return value instanceof Value.Bool bool && bool.value();
    }

    public List<Answer> items() {
        return value instanceof Value.Array array
                ? array.items().stream().map(Answer::new).toList()
                : List.of();
    }

    List<String> names() {
        return value instanceof Value.Obj object ? List.copyOf(object.members().keySet()) : List.of();
    }
}
