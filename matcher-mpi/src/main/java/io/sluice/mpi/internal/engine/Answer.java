package io.sluice.mpi.internal.engine;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** What ranks say to a {@link Request}. The answers of all ranks are folded into one. */
sealed interface Answer {
    byte MATCHED = 0;
    byte STATE = 1;

    Answer merge(Answer other);

    byte[] toBytes();

    static Answer fromBytes(byte[] bytes) {
        ByteBuffer in = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
        if (in.get() == STATE) {
            boolean vectorized = in.get() != 0;
            return new State(
                    vectorized,
                    LongStream.generate(in::getLong)
                            .limit(in.remaining() / Long.BYTES)
                            .boxed()
                            .toList());
        }
        int[] ends = new int[in.getInt()];
        int[] ids = new int[in.remaining() / Integer.BYTES - ends.length];
        in.asIntBuffer().get(ends).get(ids);
        return new Matched(ends, ids);
    }

    /** The answer to everything but a block. Heaps are measured only when that was asked for. */
    record State(boolean vectorized, List<Long> heapBytes) implements Answer {
        @Override
        public Answer merge(Answer other) {
            State that = (State) other;
            return new State(
                    vectorized && that.vectorized,
                    Stream.concat(heapBytes.stream(), that.heapBytes.stream()).toList());
        }

        @Override
        public byte[] toBytes() {
            ByteBuffer out = ByteBuffer.allocate(2 + heapBytes.size() * Long.BYTES)
                    .order(ByteOrder.LITTLE_ENDIAN)
                    .put(STATE)
                    .put((byte) (vectorized ? 1 : 0));
            heapBytes.forEach(out::putLong);
            return out.array();
        }
    }

    /** The matches of one or more events, as {@link Matches} has them. A rank with very many answers for fewer events than it was asked. */
    final class Matched implements Answer {
        final int[] ends;
        final int[] ids;

        Matched(int[] ends, int[] ids) {
            this.ends = ends;
            this.ids = ids;
        }

        /** Covers the events that both cover. No id is in both. */
        @Override
        public Answer merge(Answer other) {
            Matched that = (Matched) other;
            int events = Math.min(ends.length, that.ends.length);
            Matched both = new Matched(new int[events], new int[ends[events - 1] + that.ends[events - 1]]);
            int mine = 0;
            int theirs = 0;
            for (int event = 0; event < events; event++) {
                both.ends[event] = ends[event] + that.ends[event];
                for (int at = mine + theirs; at < both.ends[event]; at++) {
                    boolean mineIsNext =
                            theirs == that.ends[event] || (mine < ends[event] && ids[mine] < that.ids[theirs]);
                    both.ids[at] = mineIsNext ? ids[mine++] : that.ids[theirs++];
                }
            }
            return both;
        }

        @Override
        public byte[] toBytes() {
            ByteBuffer out = ByteBuffer.allocate(1 + (1 + ends.length + ids.length) * Integer.BYTES)
                    .order(ByteOrder.LITTLE_ENDIAN)
                    .put(MATCHED)
                    .putInt(ends.length);
            out.asIntBuffer().put(ends).put(ids);
            return out.array();
        }
    }
}
