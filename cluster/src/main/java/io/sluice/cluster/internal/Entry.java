package io.sluice.cluster.internal;

import io.sluice.broker.internal.store.MutationBatch;
import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.codec.RecordWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * One entry of the Raft log. A batch is cut into parts, so that no size of batch is too large for Ratis.
 *
 * @param token that of the {@link Leadership} which proposed it
 * @param follows how many commits its leader's store had before it
 */
@SuppressWarnings("ArrayRecordComponent") // It is never compared.
record Entry(Kind kind, long token, long follows, byte[] part) {
    static final int PART_BYTES = 1 << 20;

    private static final int PUT = 0;
    private static final int DELETE = 1;
    private static final int DELETE_RANGE = 2;

    /** They are stored by position. */
    enum Kind {
        /** From here on, only entries with this token count. */
        BEGIN,
        PART,
        LAST_PART,
        /** Has every node give back the room of what was deleted. */
        COMPACT
    }

    static Entry empty(Kind kind, long token) {
        return new Entry(kind, token, 0, new byte[0]);
    }

    static List<Entry> partsOf(MutationBatch batch, long token, long follows) {
        byte[] whole = encode(batch);
        List<Entry> parts = new ArrayList<>();
        int from = 0;
        do {
            int end = Math.min(whole.length, from + PART_BYTES);
            Kind kind = end == whole.length ? Kind.LAST_PART : Kind.PART;
            parts.add(new Entry(kind, token, follows, Arrays.copyOfRange(whole, from, end)));
            from = end;
        } while (from < whole.length);
        return parts;
    }

    /** Decodes the parts of a batch, joined. */
    static MutationBatch batchOf(byte[] whole) {
        MutationBatch batch = new MutationBatch();
        for (RecordReader in = new RecordReader(whole); in.hasMore(); ) {
            switch (in.intNumber()) {
                case PUT -> batch.put(in.bytes(), in.bytes());
                case DELETE -> batch.delete(in.bytes());
                default -> batch.deleteRange(in.bytes(), in.bytes());
            }
        }
        return batch;
    }

    static Entry read(byte[] bytes) throws Refusal {
        RecordReader in = new RecordReader(bytes);
        int kind = in.intNumber();
        if (kind >= Kind.values().length) {
            throw new Refusal("the cluster's log has an entry of a newer release; upgrade this node");
        }
        return new Entry(Kind.values()[kind], in.number(), in.number(), in.bytes());
    }

    @SuppressWarnings("EnumOrdinal") // The order is part of the format.
    byte[] toBytes() {
        return new RecordWriter(part.length + 32)
                .number(kind.ordinal())
                .number(token)
                .number(follows)
                .bytes(part)
                .toArray();
    }

    private static byte[] encode(MutationBatch batch) {
        RecordWriter out = new RecordWriter();
        for (MutationBatch.Mutation mutation : batch.mutations()) {
            if (mutation instanceof MutationBatch.Put put) {
                out.number(PUT).bytes(put.key()).bytes(put.value());
            } else if (mutation instanceof MutationBatch.Delete delete) {
                out.number(DELETE).bytes(delete.key());
            } else if (mutation instanceof MutationBatch.DeleteRange range) {
                out.number(DELETE_RANGE).bytes(range.from()).bytes(range.end());
            }
        }
        return out.toArray();
    }
}
