package io.sluice.mpi.internal.engine;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.BitSet;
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
        long steps = in.getLong();
        byte[] skipped = new byte[in.getInt()];
        in.get(skipped);
        int[] ends = new int[in.getInt()];
        int[] ids = new int[in.remaining() / Integer.BYTES - ends.length];
        in.asIntBuffer().get(ends).get(ids);
        return new Matched(ends, ids, BitSet.valueOf(skipped), steps);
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

    /** The matches of consecutive events, as {@link Matches} has them. A rank with very many answers for fewer events than it was asked, and one that lacks the memory for the first answers for none. */
    final class Matched implements Answer {
        final int[] ends;
        final int[] ids;

        /** The events, as the block numbers them, on which some rank skipped a residual. */
        final BitSet skipped;

        /** The most that one rank took. */
        final long steps;

        Matched(int[] ends, int[] ids, BitSet skipped, long steps) {
            this.skipped = skipped;
            this.steps = steps;
            this.ends = ends;
            this.ids = ids;
        }

        /** Covers the events that both cover. No id is in both. */
        @Override
        public Answer merge(Answer other) {
            Matched that = (Matched) other;
            int events = Math.min(ends.length, that.ends.length);
            int size = events == 0 ? 0 : ends[events - 1] + that.ends[events - 1];
            Matched both = new Matched(new int[events], new int[size], new BitSet(), Math.max(steps, that.steps));
            both.skipped.or(skipped);
            both.skipped.or(that.skipped);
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
            byte[] bits = skipped.toByteArray();
            ByteBuffer out = ByteBuffer.allocate(
                            1 + Long.BYTES + bits.length + (2 + ends.length + ids.length) * Integer.BYTES)
                    .order(ByteOrder.LITTLE_ENDIAN)
                    .put(MATCHED)
                    .putLong(steps)
                    .putInt(bits.length)
                    .put(bits)
                    .putInt(ends.length);
            out.asIntBuffer().put(ends).put(ids);
            return out.array();
        }
    }
}
