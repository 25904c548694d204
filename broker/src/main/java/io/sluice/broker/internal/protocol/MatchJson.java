package io.sluice.broker.internal.protocol;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import io.sluice.broker.internal.event.MatchList;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Writes a match list as JSON on one line, as the socket takes it: an array of the ids, or an object of the payloads. The
 * object leaves out the filters that have none.
 */
public final class MatchJson {
    // The headers that carry the two in STOMP and MQTT 5, and those with which a subscription asks for them.
    public static final String MATCHES_HEADER = MatchList.HEADER;
    public static final String PAYLOADS_HEADER = "sluice-payloads";
    public static final String SET_HEADER = "sluice-set";

    /** For the inside of a JSON string. */
    static final Escaper STRING = new Escaper(
            c -> c < ' ' || c == '"' || c == '\\',
            text -> new String(JsonStringEncoder.getInstance().quoteAsString(text)));

    private static final ByteBuffer AFTER_NAME = ByteBuffer.wrap(new byte[] {'"', ':'});
    private static final Pattern CONTROL = Pattern.compile("\\p{Cc}");

    /** MQTT carries no control character. In JSON, one is either white space or inside a string. */
    private static final Escaper PRINTABLE_JSON = new Escaper(
            Character::isISOControl,
            text -> CONTROL.matcher(text).replaceAll(control -> {
                int c = control.group().charAt(0);
                return c < ' ' ? "" : "\\\\u00" + Integer.toHexString(c);
            }));

    public static final MatchJson IDS = new MatchJson(false, STRING, PRINTABLE_JSON, null);
    public static final MatchJson PAYLOADS = new MatchJson(true, STRING, PRINTABLE_JSON, null);

    /** A run of a list's matches, and the length of the whole array or object that it makes. */
    public record Part(int matches, int bytes) {}

    private final boolean isPayloads;
    private final Escaper id;
    private final Escaper payload;
    private final @Nullable Escaper outer;

    private MatchJson(boolean isPayloads, Escaper id, Escaper payload, @Nullable Escaper outer) {
        this.isPayloads = isPayloads;
        this.id = id;
        this.payload = payload;
        this.outer = outer;
    }

    public static void writeIds(MatchList matches, FrameEncoder out) {
        IDS.write(matches, out);
    }

    public static void writePayloads(MatchList matches, FrameEncoder out) {
        PAYLOADS.write(matches, out);
    }

    /** The same JSON as a header's value, in a protocol that escapes those. */
    public MatchJson within(Escaper header) {
        return new MatchJson(isPayloads, id.within(header), payload.within(header), header);
    }

    public void write(MatchList matches, FrameEncoder out) {
        write(matches.cursor(), matches.count(), out);
    }

    /** Writes the cursor's next {@code count} matches, when their turn comes. */
    public void write(MatchList.Cursor cursor, int count, FrameEncoder out) {
        boolean[] hasItem = {false};
        out.text(isPayloads ? "{" : "[").repeat(count, i -> {
            cursor.next();
            hasItem[0] |= writeItem(cursor, hasItem[0], out);
        });
        out.text(isPayloads ? "}" : "]");
    }

    /** Cuts the list into as few parts as have at most {@code maxBytes} each, which must be more than any one match takes. */
    public List<Part> split(MatchList matches, int maxBytes) {
        List<Part> parts = new ArrayList<>(1);
        FrameEncoder counter = FrameEncoder.counter();
        int count = 0;
        // With a comma before each item, of which the first stands for the opening bracket.
        int bytes = 0;
        for (MatchList.Cursor cursor = matches.cursor(); cursor.next(); count++) {
            long before = counter.size();
            int item = writeItem(cursor, true, counter) ? (int) (counter.size() - before) : 0;
            if (bytes + item + 1 > maxBytes) {
                parts.add(new Part(count, bytes + 1));
                count = 0;
                bytes = 0;
            }
            bytes += item;
        }
        parts.add(new Part(count, Math.max(1, bytes) + 1));
        return parts;
    }

    /** Says whether the match has an item. */
    private boolean writeItem(MatchList.Cursor match, boolean needsComma, FrameEncoder out) {
        ByteBuffer name = match.id();
        if (!isPayloads) {
            out.text(needsComma ? ",\"" : "\"").bytes(() -> name, id).text("\"");
            return true;
        }
        ByteBuffer value = match.payload();
        if (value.hasRemaining()) {
            out.text(needsComma ? ",\"" : "\"")
                    .bytes(() -> name, id)
                    .bytes(() -> AFTER_NAME, outer)
                    .bytes(() -> value, payload);
        }
        return value.hasRemaining();
    }
}
