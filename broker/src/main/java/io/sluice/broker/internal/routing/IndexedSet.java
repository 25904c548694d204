package io.sluice.broker.internal.routing;

import io.sluice.broker.internal.store.SetName;
import java.util.ArrayList;
import java.util.List;

/** A filter set as the router knows it: what its filters have in common. */
public final class IndexedSet {
    final SetName name;

    /** Its filters that the current event has matched. Only the pipeline's collector uses it. */
    List<SetFilter> matched = new ArrayList<>(0);

    /** The size of their match list. */
    long matchedBytes;

    long matches;

    public IndexedSet(SetName name) {
        this.name = name;
    }

    /** Of all its filters, since the broker started. */
    public long matches() {
        return matches;
    }
}
