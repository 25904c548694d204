package io.sluice.cluster.internal;

import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.codec.RecordWriter;
import java.util.UUID;

/**
 * How far a store has applied a cluster's log. It is written in the same batch as each entry.
 *
 * @param index -1 before the first entry
 * @param token that of the last {@link Entry.Kind#BEGIN}
 * @param commits how many batches have been applied since the cluster was founded
 */
record Position(UUID cluster, long term, long index, long token, long commits) {
    static final byte[] KEY = {'C', 'P'};

    static Position start(UUID cluster) {
        return new Position(cluster, 0, -1, 0, 0);
    }

    static Position read(byte[] value) {
        RecordReader in = new RecordReader(value);
        return new Position(UUID.fromString(in.text()), in.number(), in.signed(), in.number(), in.number());
    }

    byte[] toBytes() {
        return new RecordWriter()
                .text(cluster.toString())
                .number(term)
                .signed(index)
                .number(token)
                .number(commits)
                .toArray();
    }
}
