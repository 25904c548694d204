package io.sluice.broker.internal.event;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.codec.RecordWriter;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The filters of a set, or the bindings of a queue, that one event matched, in no particular order: each one's id, and its payload if it has one. It
 * is immutable, and all who get the event share it.
 */
public final class MatchList {
    /** The header that has the ids, wherever a protocol has no place of its own for them. */
    public static final String HEADER = "sluice-matches";

    /** How much of a list a subscription has asked for. */
    public enum Detail {
        NONE,
        IDS,
        PAYLOADS
    }

    /** Is shown one match, as two ranges of UTF-8. The payload is JSON, and has the length 0 if there is none. */
    public interface Visitor {
        void visit(byte[] bytes, int idAt, int idLength, int payloadAt, int payloadLength);
    }

    /** Reads the matches one at a time, for a writer that must stop and go on later. */
    public final class Cursor {
        private final RecordReader in = new RecordReader(entries);
        private int idAt;
        private int idLength;
        private int payloadLength;

        /** Moves to the next match, and says whether there is one. */
        public boolean next() {
            if (!in.hasMore()) {
                return false;
            }
            idLength = in.skipBytes();
            idAt = in.position() - idLength;
            payloadLength = in.skipBytes();
            return true;
        }

        /** A view of its UTF-8, which stays valid. */
        public ByteBuffer id() {
            return ByteBuffer.wrap(entries, idAt, idLength);
        }

        /** A view of its JSON, which stays valid. Empty if there is none, or it is not shown. */
        public ByteBuffer payload() {
            return ByteBuffer.wrap(entries, in.position() - payloadLength, showsPayloads ? payloadLength : 0);
        }
    }

    /** An event whose list would be longer is refused. */
    public static final int MAX_BYTES = 64 << 20;

    private final byte[] entries;
    private final int count;
    private final boolean showsPayloads;

    /** {@code entries} are that many results of {@link #entry}, one after the other. */
    public MatchList(byte[] entries, int count) {
        this(entries, count, true);
    }

    private MatchList(byte[] entries, int count, boolean showsPayloads) {
        this.entries = entries;
        this.count = count;
        this.showsPayloads = showsPayloads;
    }

    /** One filter's part of a list. A filter keeps it ready, so that making a list only copies bytes. */
    public static byte[] entry(String id, String payload) {
        return new RecordWriter().text(id).text(payload).toArray();
    }

    /** A list without payloads. */
    public static MatchList ofIds(Collection<String> ids) {
        RecordWriter entries = new RecordWriter();
        ids.forEach(id -> entries.text(id).text(""));
        return new MatchList(entries.toArray(), ids.size());
    }

    public static MatchList read(RecordReader in) {
        int count = in.intNumber();
        return new MatchList(in.bytes(), count);
    }

    public RecordWriter writeTo(RecordWriter out) {
        return out.number(count).bytes(entries);
    }

    public int count() {
        return count;
    }

    /** What it takes in memory and on disk, whatever it shows. */
    public int bytes() {
        return entries.length;
    }

    /** Whether its reader has asked for payloads. If not, every payload appears as absent. */
    public boolean showsPayloads() {
        return showsPayloads;
    }

    /** A view with that much detail. Null for none. */
    public @Nullable MatchList with(Detail detail) {
        return detail == Detail.NONE ? null : new MatchList(entries, count, detail == Detail.PAYLOADS);
    }

    public Cursor cursor() {
        return new Cursor();
    }

    public void forEach(Visitor visitor) {
        for (Cursor at = cursor(); at.next(); ) {
            visitor.visit(
                    entries,
                    at.idAt,
                    at.idLength,
                    at.in.position() - at.payloadLength,
                    showsPayloads ? at.payloadLength : 0);
        }
    }

    public List<String> ids() {
        List<String> ids = new ArrayList<>(count);
        forEach((bytes, idAt, idLength, payloadAt, payloadLength) -> ids.add(new String(bytes, idAt, idLength, UTF_8)));
        return ids;
    }

    /** The ids as a JSON array. */
    public String idsAsJson() {
        StringBuilder json = new StringBuilder("[");
        for (String id : ids()) {
            json.append(json.length() == 1 ? "\"" : ",\"");
            JsonStringEncoder.getInstance().quoteAsString(id, json);
            json.append('"');
        }
        return json.append(']').toString();
    }
}
