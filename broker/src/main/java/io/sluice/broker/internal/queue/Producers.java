package io.sluice.broker.internal.queue;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;

import io.sluice.broker.internal.routing.Producer;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.store.Database;
import io.sluice.broker.internal.store.ProducerStore;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** The producers that are connected, or left recently enough that their duplicates are still recognized. For any thread. */
public final class Producers implements Chore {
    private static final int MAX_ABSENT = 100_000;

    private static final class Known {
        final Producer producer;
        int connections;
        long leftAt;
        boolean hasPublished;

        Known(Producer producer) {
            this.producer = producer;
        }
    }

    private final ProducerStore store;
    private final Database database;
    private final Clock clock;
    private final long windowNanos;
    private final Map<UUID, Known> present = new HashMap<>();

    /** The one that left first is first. */
    private final Map<UUID, Known> absent = new LinkedHashMap<>();

    /** Those whose records are still to be deleted. */
    private List<UUID> forgotten = new ArrayList<>();

    public Producers(ProducerStore store, Database database, QueuePolicy policy, Clock clock) {
        this.store = store;
        this.database = database;
        this.clock = clock;
        this.windowNanos = policy.repeatWindow().toNanos();
    }

    synchronized void load() {
        store.load(state -> {
            Known known = new Known(new Producer(state));
            known.hasPublished = true;
            known.leftAt = clock.nanoTime();
            absent.put(state.id(), known);
        });
    }

    synchronized Producer connect(UUID id) {
        Known known = present.computeIfAbsent(
                id, unused -> requireNonNullElseGet(absent.remove(id), () -> new Known(new Producer(id))));
        known.connections++;
        return known.producer;
    }

    synchronized void disconnect(Producer producer, boolean hasPublished) {
        Known known = requireNonNull(present.get(producer.id()));
        known.hasPublished |= hasPublished;
        if (--known.connections == 0) {
            present.remove(producer.id());
            if (known.hasPublished) {
                known.leftAt = clock.nanoTime();
                absent.put(producer.id(), known);
            }
            forgetOld();
        }
    }

    /** Deletes the records of the producers that have been forgotten. */
    @Override
    public synchronized boolean step() {
        forgetOld();
        if (!forgotten.isEmpty()) {
            List<UUID> deleted = forgotten;
            forgotten = new ArrayList<>();
            deleted.stream()
                    .filter(id -> !present.containsKey(id) && !absent.containsKey(id))
                    .forEach(store::delete);
            database.transaction().onFailure(() -> forgetAgain(deleted));
        }
        return false;
    }

    private synchronized void forgetAgain(List<UUID> ids) {
        forgotten.addAll(ids);
    }

    private void forgetOld() {
        for (Iterator<Known> oldest = absent.values().iterator(); oldest.hasNext(); ) {
            Known known = oldest.next();
            if (absent.size() <= MAX_ABSENT && clock.nanoTime() - known.leftAt < windowNanos) {
                return;
            }
            oldest.remove();
            if (known.producer.isStored()) {
                forgotten.add(known.producer.id());
            }
        }
    }
}
