package io.sluice.broker.internal.protocol;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import io.sluice.broker.internal.event.MatchList;
import java.nio.ByteBuffer;
import java.util.regex.Pattern;

/** Writes a match list as JSON on one line, as the socket takes it: an array of the ids, and an object of the payloads. */
public final class MatchJson {
    private static final Pattern LINE_END = Pattern.compile("[\r\n]");

    /** For the inside of a JSON string. */
    static final Escaper STRING = new Escaper(
            c -> c < ' ' || c == '"' || c == '\\',
            text -> new String(JsonStringEncoder.getInstance().quoteAsString(text)));

    /** For JSON, in which a line end can only be white space. */
    static final Escaper ONE_LINE = new Escaper(
            c -> c == '\r' || c == '\n', text -> LINE_END.matcher(text).replaceAll(""));

    private MatchJson() {}

    public static void writeIds(MatchList matches, FrameEncoder out) {
        MatchList.Cursor cursor = matches.cursor();
        out.text("[").repeat(matches.count(), i -> {
            cursor.next();
            ByteBuffer id = cursor.id();
            out.text(i == 0 ? "\"" : ",\"").bytes(() -> id, STRING).text("\"");
        });
        out.text("]");
    }

    /** A filter that has no payload is left out. */
    public static void writePayloads(MatchList matches, FrameEncoder out) {
        MatchList.Cursor cursor = matches.cursor();
        boolean[] hasMember = {false};
        out.text("{").repeat(matches.count(), i -> {
            cursor.next();
            ByteBuffer id = cursor.id();
            ByteBuffer payload = cursor.payload();
            if (payload.hasRemaining()) {
                out.text(hasMember[0] ? ",\"" : "\"").bytes(() -> id, STRING);
                out.text("\":").bytes(() -> payload, ONE_LINE);
                hasMember[0] = true;
            }
        });
        out.text("}");
    }
}
