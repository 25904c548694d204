package io.sluice.broker.internal.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * What a batch changes of the things that the pipeline indexes.
 *
 * @param queues the ids of the queues whose definitions it sets or deletes
 * @param sets the same for filter sets
 * @param filters the ids of the sets' filters, by layer
 */
public record ChangedFilters(Set<Long> queues, Set<Long> sets, Map<Long, Set<String>> filters) {
    /** A range is deleted only from a layer that no set has any longer, so those are left out. */
    public static ChangedFilters by(MutationBatch batch) {
        ChangedFilters changed = new ChangedFilters(new TreeSet<>(), new TreeSet<>(), new TreeMap<>());
        for (MutationBatch.Mutation mutation : batch.mutations()) {
            if (mutation instanceof MutationBatch.Put put) {
                changed.add(put.key());
            } else if (mutation instanceof MutationBatch.Delete delete) {
                changed.add(delete.key());
            }
        }
        return changed;
    }

    private void add(byte[] key) {
        switch (key[0]) {
            case Keys.DEFINITION -> queues.add(Keys.number(key, 0));
            case Keys.FILTER_SET -> sets.add(Keys.number(key, 0));
            case Keys.SET_FILTER ->
                filters.computeIfAbsent(Keys.number(key, 0), layer -> new LinkedHashSet<>())
                        .add(new String(key, 1 + Long.BYTES, key.length - 1 - Long.BYTES, UTF_8));
            default -> {}
        }
    }
}
