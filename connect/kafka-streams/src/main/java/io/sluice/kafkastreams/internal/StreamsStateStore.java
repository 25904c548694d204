package io.sluice.kafkastreams.internal;

import io.sluice.rules.StateStore;
import java.util.Arrays;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.state.KeyValueIterator;
import org.apache.kafka.streams.state.KeyValueStore;
import org.jspecify.annotations.Nullable;

/** A store of Streams', as a rule's. */
record StreamsStateStore(KeyValueStore<Bytes, byte[]> store) implements StateStore {
    @Override
    public byte @Nullable [] get(byte[] key) {
        return store.get(Bytes.wrap(key));
    }

    @Override
    public void scan(byte[] from, byte[] end, Visitor visitor) {
        try (KeyValueIterator<Bytes, byte[]> entries = store.range(Bytes.wrap(from), Bytes.wrap(end))) {
            while (entries.hasNext()) {
                KeyValue<Bytes, byte[]> entry = entries.next();
                // A range of Streams' has its end in it.
                if (Arrays.equals(entry.key.get(), end) || !visitor.visit(entry.key.get(), entry.value)) {
                    return;
                }
            }
        }
    }

    @Override
    public void put(byte[] key, byte[] value) {
        store.put(Bytes.wrap(key), value);
    }

    /** Its {@code delete} would first read the old value. */
    @Override
    public void delete(byte[] key) {
        store.put(Bytes.wrap(key), null);
    }
}
