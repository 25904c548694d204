package io.sluice.cli.internal.io;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import io.sluice.core.internal.util.Ints;
import java.util.Arrays;
import java.util.BitSet;

/** The ids of a filters file in its order, packed, since there may be millions. */
public final class FilterIds {
    private final Ints ends = new Ints();

    /** The filters whose ids need escapes in JSON. */
    private final BitSet special = new BitSet();

    private byte[] bytes = new byte[64];

    public void add(String id) {
        byte[] text = id.getBytes(UTF_8);
        int at = start(ends.size);
        if (at + text.length > bytes.length) {
            bytes = Arrays.copyOf(bytes, at + text.length + at / 2);
        }
        System.arraycopy(text, 0, bytes, at, text.length);
        for (byte b : text) {
            if ((b >= 0 && b < ' ') || b == '"' || b == '\\') {
                special.set(ends.size);
            }
        }
        ends.add(at + text.length);
    }

    public int size() {
        return ends.size;
    }

    public String get(int filter) {
        return new String(bytes, start(filter), ends.items[filter] - start(filter), UTF_8);
    }

    void write(int filter, Stdout out) {
        out.write(bytes, start(filter), ends.items[filter] - start(filter));
    }

    void writeAsJson(int filter, Stdout out) {
        out.write('"');
        if (special.get(filter)) {
            out.write(JsonStringEncoder.getInstance().quoteAsUTF8(get(filter)));
        } else {
            write(filter, out);
        }
        out.write('"');
    }

    private int start(int filter) {
        return filter == 0 ? 0 : ends.items[filter - 1];
    }
}
