package io.sluice.broker.internal.store;

import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.codec.RecordWriter;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Consumer;

/** How far each producer's sequence has got, so that duplicates are recognized after a restart. */
public final class ProducerStore {
    /** {@code refused} maps the first sequence number of each run of refused events to the last. */
    public record State(UUID id, long lastSequence, NavigableMap<Long, Long> refused) {}

    private final Database database;

    public ProducerStore(Database database) {
        this.database = database;
    }

    public void load(Consumer<State> sink) {
        database.scan(Keys.of(Keys.PRODUCER), Keys.endOf(Keys.PRODUCER), (key, value) -> {
            RecordReader fields = Keys.fields(value);
            State state =
                    new State(new UUID(Keys.number(key, 0), Keys.number(key, 1)), fields.number(), new TreeMap<>());
            while (fields.hasMore()) {
                state.refused().put(fields.number(), fields.number());
            }
            sink.accept(state);
            return true;
        });
    }

    public void write(State state) {
        RecordWriter value = Keys.newValue(Keys.PRODUCER).number(state.lastSequence());
        state.refused().forEach((first, last) -> value.number(first).number(last));
        database.transaction().put(keyOf(state.id()), value);
    }

    public void delete(UUID id) {
        database.transaction().delete(keyOf(id));
    }

    private static byte[] keyOf(UUID id) {
        return Keys.of(Keys.PRODUCER, id.getMostSignificantBits(), id.getLeastSignificantBits());
    }
}
