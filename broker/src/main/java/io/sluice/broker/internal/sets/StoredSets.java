package io.sluice.broker.internal.sets;

import io.sluice.broker.internal.routing.SetFilter;
import io.sluice.broker.internal.store.ChangedFilters;
import io.sluice.broker.internal.store.FilterSetStore;
import io.sluice.broker.internal.store.StoredFilter;
import io.sluice.core.internal.match.Job;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Indexes the stored sets before the broker serves, and on a follower keeps them in step with the store. A {@code loader}
 * runs each job, on any thread, and puts its filters into the pipeline.
 */
public final class StoredSets {
    private static final int FILTERS_PER_JOB = 1024;

    private final FilterSetStore store;
    private final SetRegistry registry;
    private final SetIndex index;
    private final Map<Long, FilterSet> byId = new HashMap<>();
    private final Map<Long, FilterSet> byLayer = new HashMap<>();

    public StoredSets(FilterSetStore store, SetRegistry registry, SetIndex index) {
        this.store = store;
        this.registry = registry;
        this.index = index;
    }

    public void load(Consumer<Supplier<Job.Changes>> loader) {
        store.definitions().forEach(definition -> add(definition, loader));
    }

    /** The loader must run each job before it returns. */
    public void follow(ChangedFilters changed, Consumer<Supplier<Job.Changes>> loader) {
        changed.sets().forEach(id -> redefine(id, loader));
        changed.filters().forEach((layer, ids) -> {
            FilterSet set = byLayer.get(layer);
            if (set != null) {
                refresh(set, ids, loader);
            }
        });
    }

    /** From now on the registry is in charge. */
    public void finish() {
        registry.finishLoading();
        byId.clear();
        byLayer.clear();
    }

    private void add(FilterSetStore.Definition definition, Consumer<Supplier<Job.Changes>> loader) {
        FilterSet set = registry.restore(definition);
        byId.put(definition.id(), set);
        addLayers(set, definition.layers(), loader);
    }

    private void redefine(long id, Consumer<Supplier<Job.Changes>> loader) {
        FilterSetStore.Definition now = store.definition(id);
        FilterSet set = byId.get(id);
        if (set != null) {
            List<Long> before = set.definition.layers();
            before.forEach(byLayer::remove);
            // Its first layer stays unless all its filters have been replaced.
            if (now != null && now.layers().contains(before.get(0))) {
                set.definition = now;
                now.layers().forEach(layer -> byLayer.put(layer, set));
                addLayers(
                        set,
                        now.layers().stream()
                                .filter(layer -> !before.contains(layer))
                                .toList(),
                        loader);
                return;
            }
            byId.remove(id);
            registry.forget(set);
            index.retire(set, set.filters.toList());
        }
        if (now != null) {
            add(now, loader);
        }
    }

    private void addLayers(FilterSet set, List<Long> layers, Consumer<Supplier<Job.Changes>> loader) {
        layers.forEach(layer -> byLayer.put(layer, set));
        for (String after = ""; ; ) {
            List<StoredFilter> page = store.page(layers, after, FILTERS_PER_JOB);
            if (page.isEmpty()) {
                return;
            }
            loader.accept(() -> index.compileStored(set, page));
            after = page.get(page.size() - 1).id();
        }
    }

    private void refresh(FilterSet set, Set<String> ids, Consumer<Supplier<Job.Changes>> loader) {
        List<StoredFilter> present = new ArrayList<>();
        List<SetFilter> deleted = new ArrayList<>();
        for (String id : ids) {
            StoredFilter filter = store.get(set.definition, id);
            if (filter != null) {
                present.add(filter);
            } else {
                Optional.ofNullable(set.filters.remove(id)).ifPresent(deleted::add);
            }
        }
        index.retire(set, deleted);
        loader.accept(() -> index.compileStored(set, present));
    }
}
