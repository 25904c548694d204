package io.sluice.cli.internal.io;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Writes an event's matches in a filter set as JSON. */
public final class MatchWriter {
    private MatchWriter() {}

    /** Writes {@code "matches":[…]} and, unless they are null, {@code ,"payloads":{…}} for the ids that have one. */
    public static Stdout members(List<String> ids, @Nullable Map<String, String> payloads, Stdout out) {
        out.write("\"matches\":[");
        for (int i = 0; i < ids.size(); i++) {
            string(ids.get(i), i == 0 ? out : out.write(','));
        }
        out.write(']');
        if (payloads == null) {
            return out;
        }
        String separator = "";
        out.write(",\"payloads\":{");
        for (String id : ids) {
            String payload = payloads.get(id);
            if (payload != null) {
                json(payload, string(id, out.write(separator)).write(':'));
                separator = ",";
            }
        }
        return out.write('}');
    }

    /** A body that is not strict JSON is printed as a JSON string. */
    public static byte[] asString(byte[] body) {
        return ('"' + new String(JsonStringEncoder.getInstance().quoteAsString(new String(body, UTF_8))) + '"')
                .getBytes(UTF_8);
    }

    /** Writes JSON on one line. */
    public static Stdout json(String json, Stdout out) {
        byte[] bytes = json.getBytes(UTF_8);
        return out.writeOnOneLine(bytes, 0, bytes.length);
    }

    private static Stdout string(String text, Stdout out) {
        return out.write('"')
                .write(JsonStringEncoder.getInstance().quoteAsUTF8(text))
                .write('"');
    }
}
