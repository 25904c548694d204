package io.sluice.broker.internal.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.codec.RecordWriter;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Filter sets on disk. A set is a list of layers, oldest first, and a filter in a newer layer hides one with its id in an
 * older. A load fills a new layer over many commits, and one small commit then adds that layer to its set.
 */
public final class FilterSetStore {
    private static final int PAGE_BYTES = 1 << 20;

    /** A stored set. The number of its first layer ever is its id. */
    public record Definition(long id, SetName name, List<Long> layers) {
        public Definition withLayers(List<Long> others) {
            return new Definition(id, name, List.copyOf(others));
        }
    }

    private final Database database;
    private final DiskQuota quota;
    private long nextLayer = 1;

    public FilterSetStore(Database database, DiskQuota quota) {
        this.database = database;
        this.quota = quota;
    }

    /** Reads what has been committed. */
    public List<Definition> definitions() {
        List<Definition> sets = new ArrayList<>();
        database.scan(
                Keys.of(Keys.FILTER_SET),
                Keys.endOf(Keys.FILTER_SET),
                (key, value) -> sets.add(readDefinition(Keys.number(key, 0), value)));
        return sets;
    }

    /** Null if no set has that id. */
    public @Nullable Definition definition(long id) {
        byte[] value = database.get(Keys.of(Keys.FILTER_SET, id));
        return value == null ? null : readDefinition(id, value);
    }

    /** Finds the layers in use, once, at the start. {@code orphans} gets those of loads that never finished. */
    public void loadLayers(LongConsumer orphans) {
        Set<Long> used = new HashSet<>();
        for (Definition set : definitions()) {
            used.addAll(set.layers());
            used.add(set.id());
        }
        for (long layer = firstLayerFrom(0); layer != 0; layer = firstLayerFrom(layer + 1)) {
            if (used.add(layer)) {
                orphans.accept(layer);
            }
        }
        nextLayer = used.stream().mapToLong(layer -> layer + 1).max().orElse(1);
    }

    public long newLayer() {
        return nextLayer++;
    }

    public void define(Definition set) {
        RecordWriter value = Keys.newValue(Keys.FILTER_SET)
                .text(set.name().name())
                .text(set.name().owner());
        set.layers().forEach(value::number);
        database.transaction().put(Keys.of(Keys.FILTER_SET, set.id()), value);
    }

    public void drop(Definition set) {
        database.transaction().delete(Keys.of(Keys.FILTER_SET, set.id()));
        set.layers().forEach(this::deleteLayer);
    }

    public void deleteLayer(long layer) {
        database.transaction().batch.deleteRange(Keys.of(Keys.SET_FILTER, layer), Keys.of(Keys.SET_FILTER, layer + 1));
    }

    /** Tells the disk's quota that about so many filters have gone with their layers. */
    public void onLayersDeleted(long filters) {
        quota.deleted(filters * 100);
    }

    /** Adds or replaces a filter of a set. */
    public void put(Definition set, StoredFilter filter) {
        set.layers().stream().skip(1).forEach(layer -> database.transaction().delete(key(layer, filter.id())));
        write(set.layers().get(0), filter);
    }

    public void write(long layer, StoredFilter filter) {
        database.transaction()
                .put(
                        key(layer, filter.id()),
                        Keys.newValue(Keys.SET_FILTER)
                                .text(filter.topicPattern())
                                .text(filter.filter())
                                .text(filter.payload())
                                .number(filter.expiresAtMillis()));
        quota.added(filter.size());
    }

    public void delete(Definition set, String id) {
        set.layers().forEach(layer -> database.transaction().delete(key(layer, id)));
    }

    /** Reads what has been committed. */
    public @Nullable StoredFilter get(Definition set, String id) {
        for (int i = set.layers().size() - 1; i >= 0; i--) {
            byte[] value = database.get(key(set.layers().get(i), id));
            if (value != null) {
                return read(id, value);
            }
        }
        return null;
    }

    /** Committed filters whose ids follow {@code after} in the order of their bytes. It is empty only at the end. */
    public List<StoredFilter> page(List<Long> layers, String after, int most) {
        TreeMap<byte[], StoredFilter> merged = new TreeMap<>(Arrays::compareUnsigned);
        // A layer that is cut short says nothing of what it hides after the cut.
        List<byte[]> cuts = new ArrayList<>();
        for (long layer : layers) {
            int[] count = {0};
            long[] bytes = {0};
            database.scan(Keys.after(key(layer, after)), Keys.of(Keys.SET_FILTER, layer + 1), (key, value) -> {
                byte[] id = Arrays.copyOfRange(key, 1 + Long.BYTES, key.length);
                merged.put(id, read(new String(id, UTF_8), value));
                bytes[0] += value.length;
                boolean isFull = ++count[0] == most || bytes[0] >= PAGE_BYTES;
                if (isFull) {
                    cuts.add(id);
                }
                return !isFull;
            });
        }
        return cuts.stream()
                .min(Arrays::compareUnsigned)
                .map(cut -> merged.headMap(cut, true))
                .orElse(merged)
                .values()
                .stream()
                .limit(most)
                .toList();
    }

    /** Moves the filters from a set's second layer into its first. */
    public void fold(Definition set, List<StoredFilter> filters) {
        for (StoredFilter filter : filters) {
            write(set.layers().get(0), filter);
            database.transaction().delete(key(set.layers().get(1), filter.id()));
            quota.deleted(filter.size());
        }
    }

    /** Returns 0 if there is none. */
    private long firstLayerFrom(long layer) {
        long[] found = {0};
        database.scan(Keys.of(Keys.SET_FILTER, layer), Keys.endOf(Keys.SET_FILTER), (key, value) -> {
            found[0] = Keys.number(key, 0);
            return false;
        });
        return found[0];
    }

    private static Definition readDefinition(long id, byte[] value) {
        RecordReader fields = Keys.fields(value);
        SetName name = new SetName(fields.text(), fields.text());
        List<Long> layers = new ArrayList<>();
        while (fields.hasMore()) {
            layers.add(fields.number());
        }
        return new Definition(id, name, layers);
    }

    private static StoredFilter read(String id, byte[] value) {
        RecordReader fields = Keys.fields(value);
        return new StoredFilter(id, fields.text(), fields.text(), fields.text(), fields.number());
    }

    private static byte[] key(long layer, String id) {
        byte[] text = id.getBytes(UTF_8);
        return ByteBuffer.allocate(1 + Long.BYTES + text.length)
                .put(Keys.SET_FILTER)
                .putLong(layer)
                .put(text)
                .array();
    }
}
