package io.sluice.kafkastreams.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.io.JsonStringEncoder;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;

/** The header {@code sluice-matches}: filters' ids, as a JSON array. */
public final class MatchHeader {
    private static final String NAME = "sluice-matches";
    private static final JsonFactory JSON = new JsonFactory();

    private MatchHeader() {}

    /** A copy, since other branches of the topology have the same headers. */
    public static Headers with(Headers headers, List<String> ids) {
        // Measuring first also fetches the ids, which lie all over the heap, at the same time.
        int length = 1;
        for (String id : ids) {
            length += id.length() + 3;
        }
        StringBuilder json = new StringBuilder(length).append('[');
        for (String id : ids) {
            JsonStringEncoder.getInstance().quoteAsString(id, json.append(json.length() == 1 ? "\"" : ",\""));
            json.append('"');
        }
        return new RecordHeaders(headers.toArray())
                .remove(NAME)
                .add(NAME, json.append(']').toString().getBytes(UTF_8));
    }

    /** Sorted. Empty if there is no such header, or it is no array of texts. */
    static List<String> idsIn(Headers headers) {
        Header header = headers.lastHeader(NAME);
        List<String> ids = new ArrayList<>();
        if (header != null && header.value() != null) {
            try (JsonParser in = JSON.createParser(header.value())) {
                if (in.nextToken() == JsonToken.START_ARRAY) {
                    while (in.nextToken() == JsonToken.VALUE_STRING) {
                        ids.add(in.getText());
                    }
                }
            } catch (IOException e) {
                return List.of();
            }
        }
        ids.sort(null);
        return ids;
    }
}
