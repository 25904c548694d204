package io.sluice.broker.internal.sets;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.limits.Footprint;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.store.Database;
import io.sluice.broker.internal.store.FilterSetStore;
import io.sluice.broker.internal.store.SetName;
import io.sluice.broker.internal.store.StoredFilter;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import org.jspecify.annotations.Nullable;

/** The sets by name. Changes are part of the current transaction, and are undone if it is refused. */
public final class SetRegistry {
    private static final int FILTERS_PER_STEP = 1024;

    /** A set without its filters and its name. */
    private static final int SET_BYTES = 512;

    private final Database database;
    private final FilterSetStore store;
    private final SetIndex index;
    private final long seed;
    private final Map<String, FilterSet> byName = new HashMap<>();

    /** What other threads see. */
    private final NavigableMap<String, FilterSet> committed = new ConcurrentSkipListMap<>();

    /** The sets that may have several layers, each with the last id that has been moved out of its second. */
    private final Map<FilterSet, String> folding = new LinkedHashMap<>();

    private final List<Long> unusedLayers = new ArrayList<>();

    public SetRegistry(Database database, FilterSetStore store, SetIndex index, Clock clock) {
        this.database = database;
        this.store = store;
        this.index = index;
        this.seed = clock.nanoTime();
    }

    /** The chore that deletes the layers of abandoned loads, and folds a set's layers into one. */
    public boolean tidy() {
        if (!unusedLayers.isEmpty()) {
            List<Long> deleting = List.copyOf(unusedLayers);
            deleting.forEach(store::deleteLayer);
            database.transaction().afterCommit(unusedLayers::clear);
        }
        if (folding.isEmpty()) {
            return false;
        }
        FilterSet set = folding.keySet().iterator().next();
        String after = requireNonNull(folding.remove(set));
        List<Long> layers = new ArrayList<>(set.definition.layers());
        if (layers.size() > 1 && set.equals(byName.get(set.name().name()))) {
            List<StoredFilter> page = store.page(List.of(layers.get(1)), after, FILTERS_PER_STEP);
            database.transaction().onFailure(() -> folding.put(set, ""));
            if (page.isEmpty()) {
                layers.remove(1);
                setLayers(set, layers);
            } else {
                store.fold(set.definition, page);
                folding.put(set, page.get(page.size() - 1).id());
            }
        }
        return true;
    }

    /** Adds a stored set, without its filters. */
    FilterSet restore(FilterSetStore.Definition definition) {
        FilterSet set = new FilterSet(definition, newTable());
        byName.put(set.name().name(), set);
        committed.put(set.name().name(), set);
        index.charge(footprintOf(set.name()));
        return set;
    }

    /** Undoes {@link #restore}. Another set may have its name by now. */
    void forget(FilterSet set) {
        byName.remove(set.name().name(), set);
        committed.remove(set.name().name(), set);
        index.release(footprintOf(set.name()));
    }

    /** Notes what an earlier run has left for {@link #tidy}. */
    void finishLoading() {
        store.loadLayers(unusedLayers::add);
        committed.values().forEach(set -> folding.put(set, ""));
    }

    FilterTable newTable() {
        return new FilterTable(seed);
    }

    /** For any thread. The committed sets, by name. */
    NavigableMap<String, FilterSet> committed() {
        return committed;
    }

    /** For any thread. Throws {@link SluiceException} unless the set has been committed, and the user may use it. */
    FilterSet getCommitted(String name, User user) {
        return checked(committed.get(name), name, user);
    }

    /** Null if there is no such set. Throws {@link SluiceException} if the user may not use it. */
    @Nullable
    FilterSet find(String name, User user) {
        return byName.containsKey(name) ? get(name, user) : null;
    }

    FilterSet get(String name, User user) {
        return checked(byName.get(name), name, user);
    }

    /** Makes a set whose filters are those of the layer. Throws {@link SluiceException} if there is no room. */
    FilterSet create(String name, User user, long layer) {
        SetName full = new SetName(name, user.name());
        Footprint footprint = footprintOf(full);
        index.reserve(footprint);
        FilterSet set = new FilterSet(new FilterSetStore.Definition(layer, full, List.of(layer)), newTable());
        store.define(set.definition);
        byName.put(name, set);
        database.transaction().onFailure(() -> {
            byName.remove(name);
            index.release(footprint);
        });
        database.transaction().afterCommit(() -> committed.put(name, set));
        return set;
    }

    void setLayers(FilterSet set, List<Long> layers) {
        FilterSetStore.Definition before = set.definition;
        set.definition = before.withLayers(layers);
        store.define(set.definition);
        folding.put(set, "");
        database.transaction().onFailure(() -> set.definition = before);
    }

    void drop(FilterSet set) {
        String name = set.name().name();
        store.drop(set.definition);
        byName.remove(name);
        database.transaction().onFailure(() -> byName.put(name, set));
        database.transaction().afterCommit(() -> {
            committed.remove(name);
            index.release(footprintOf(set.name()));
        });
    }

    /** Has the layer of a load that came to nothing deleted, once the store can be written. */
    void discardLayer(long layer) {
        unusedLayers.add(layer);
    }

    private static FilterSet checked(@Nullable FilterSet set, String name, User user) {
        if (set == null) {
            throw new SluiceException(
                    Code.NOT_FOUND, false, "there is no filter set '" + name + "'; its first filter makes it");
        }
        set.checkUse(user);
        return set;
    }

    private static Footprint footprintOf(SetName name) {
        return new Footprint(1, 0, SET_BYTES + Footprint.bytesOf(name.name()));
    }
}
