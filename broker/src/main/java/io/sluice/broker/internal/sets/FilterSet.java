package io.sluice.broker.internal.sets;

import io.sluice.broker.internal.routing.IndexedSet;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.store.FilterSetStore;
import io.sluice.broker.internal.store.SetName;

/** One set, as the store's thread knows it. */
final class FilterSet {
    final IndexedSet indexed;

    /** As of the current transaction. */
    FilterSetStore.Definition definition;

    /** As of the last commit. Other threads read its size. */
    FilterTable filters;

    FilterSet(FilterSetStore.Definition definition, FilterTable filters) {
        this.indexed = new IndexedSet(definition.name());
        this.definition = definition;
        this.filters = filters;
    }

    /** For any thread. */
    SetName name() {
        return definition.name();
    }

    /** For any thread. A set that was made while the broker had no users is open to those who may read everything. */
    boolean isOpenTo(User user) {
        return user.mayUse(name().owner(), "#");
    }

    void checkUse(User user) {
        user.checkUse("the filter set '" + name().name() + "'", name().owner(), "#");
    }

    /** For any thread, which may get figures that are a moment old. */
    FilterSets.SetInfo info() {
        return new FilterSets.SetInfo(name().name(), name().owner(), filters.size(), indexed.matches());
    }
}
