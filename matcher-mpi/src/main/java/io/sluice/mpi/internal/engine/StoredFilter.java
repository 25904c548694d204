package io.sluice.mpi.internal.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.core.internal.plan.Plan;
import io.sluice.core.internal.value.Texts;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.util.Arrays;

/**
 * All that the root keeps of a filter, and all that a rank is sent.
 *
 * <pre>the number of its fields, their slots, the length of the topic pattern, that pattern, the filter</pre>
 */
final class StoredFilter {
    private StoredFilter() {}

    static byte[] of(Plan.Source source, int[] slots) {
        byte[] pattern = Texts.wellFormed(source.topicPattern()).getBytes(UTF_8);
        byte[] filter = Texts.wellFormed(source.filter()).getBytes(UTF_8);
        ByteBuffer out = ByteBuffer.allocate((2 + slots.length) * Integer.BYTES + pattern.length + filter.length)
                .putInt(slots.length);
        Arrays.stream(slots).forEach(out::putInt);
        return out.putInt(pattern.length).put(pattern).put(filter).array();
    }

    static int[] slots(byte[] stored) {
        IntBuffer in = ByteBuffer.wrap(stored).asIntBuffer();
        int[] slots = new int[in.get()];
        in.get(slots);
        return slots;
    }

    static Plan compile(byte[] stored) {
        ByteBuffer in = ByteBuffer.wrap(stored);
        int patternLength = in.getInt((1 + in.getInt(0)) * Integer.BYTES);
        int patternAt = (2 + in.getInt(0)) * Integer.BYTES;
        int filterAt = patternAt + patternLength;
        return Plan.compile(
                new String(stored, patternAt, patternLength, UTF_8),
                new String(stored, filterAt, stored.length - filterAt, UTF_8));
    }
}
