package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.store.QueueCatalog;
import io.sluice.broker.internal.store.QueueDefinition;
import io.sluice.core.internal.match.Job;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Indexes the stored queues' filters before the broker serves, and on a follower keeps them in step with the store. No
 * limit keeps out what was stored under an earlier one. A {@code loader} runs each job, on any thread, and puts its
 * bindings into the pipeline.
 */
public final class StoredQueues {
    private static final int COMPILED_PER_JOB = 1024;

    private final QueueCatalog catalog;
    private final QueueRegistry registry;

    /** A new queue has the highest id, so they stay in the order of their ids. */
    private Map<Long, DurableQueue> byId = new LinkedHashMap<>();

    public StoredQueues(QueueCatalog catalog, QueueRegistry registry) {
        this.catalog = catalog;
        this.registry = registry;
    }

    void load(Consumer<Supplier<Job.Changes>> loader) {
        List<DurableQueue> waiting = new ArrayList<>();
        catalog.forEachDefinition((id, definition) -> {
            waiting.add(new DurableQueue(id, definition));
            if (waiting.size() == COMPILED_PER_JOB) {
                add(waiting, loader);
                waiting.clear();
            }
        });
        add(waiting, loader);
    }

    /** The loader must run each job before it returns. */
    void follow(Set<Long> changed, Consumer<Supplier<Job.Changes>> loader) {
        List<DurableQueue> fresh = new ArrayList<>();
        for (long id : changed) {
            QueueDefinition definition = catalog.definition(id);
            DurableQueue old = definition == null ? byId.remove(id) : byId.get(id);
            if (old != null) {
                registry.unbindStored(old);
            }
            if (definition != null) {
                fresh.add(new DurableQueue(id, definition));
            }
        }
        registry.removeUnusedBindings();
        add(fresh, loader);
    }

    /** From now on the registry is in charge. */
    void finish() {
        List<DurableQueue> all = new ArrayList<>(byId.values());
        byId = new LinkedHashMap<>();
        registry.restore(all);
    }

    private void add(List<DurableQueue> queues, Consumer<Supplier<Job.Changes>> loader) {
        queues.forEach(queue -> byId.put(queue.id(), queue));
        List<DurableQueue> bound = queues.stream()
                .filter(queue -> queue.kind().isSubscription()
                        && !queue.definition().attributes().hasManyBindings())
                .toList();
        if (!bound.isEmpty()) {
            loader.accept(() -> registry.compile(bound));
        }
    }
}
