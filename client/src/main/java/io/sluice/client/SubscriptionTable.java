package io.sluice.client;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** A client's subscriptions by id. Ids are used again, so they stay short on the wire. */
final class SubscriptionTable {
    private final ArrayDeque<Integer> freeIds = new ArrayDeque<>();
    private volatile @Nullable Subscription[] byId = new Subscription[16];
    private int nextId;

    synchronized Subscription add(IntFunction<Subscription> withId) {
        int id = freeIds.isEmpty() ? nextId++ : freeIds.pop();
        @Nullable Subscription[] table = id < byId.length ? byId : Arrays.copyOf(byId, id * 2);
        Subscription subscription = withId.apply(id);
        table[id] = subscription;
        byId = table;
        return subscription;
    }

    /** Only once no message for the subscription can be left to handle. */
    synchronized void remove(Subscription subscription) {
        if (subscription.equals(byId[subscription.id])) {
            byId[subscription.id] = null;
            freeIds.push(subscription.id);
        }
    }

    @Nullable
    Subscription get(int id) {
        @Nullable Subscription[] table = byId;
        return id < table.length ? table[id] : null;
    }

    synchronized List<Subscription> all() {
        return Arrays.stream(byId).filter(Objects::nonNull).toList();
    }
}
