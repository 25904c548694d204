package io.sluice.broker.internal.durable;

import io.sluice.broker.internal.delivery.Quota;
import io.sluice.broker.internal.store.Definition;
import io.sluice.broker.internal.store.Entry;
import io.sluice.broker.internal.store.Ledger;
import io.sluice.broker.internal.store.Store;
import io.sluice.client.SluiceException;
import io.sluice.core.internal.match.Job;
import io.sluice.core.internal.match.MatchPipeline;
import io.sluice.stream.Farm;
import io.sluice.stream.Pipeline;
import io.sluice.stream.RunningPipeline;
import io.sluice.stream.Stage;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The backlogs by name. Changes are part of the store's transaction, and are undone if that fails. */
final class Catalog {
    private static final int LOADED_PER_JOB = 1024;
    private static final int PURGED_PER_TURN = 4096;

    private final Store store;
    private final Ledger ledger;
    private final Quota subscriptions;
    private final Quota unindexedCost;
    private final Map<String, Backlog> byName = new HashMap<>();
    private final ArrayDeque<Backlog> deleted = new ArrayDeque<>();

    Catalog(Store store, Ledger ledger, Quota subscriptions, Quota unindexedCost) {
        this.store = store;
        this.ledger = ledger;
        this.subscriptions = subscriptions;
        this.unindexedCost = unindexedCost;
    }

    /** Reads the store, and compiles the filters on all cores. No limit keeps out what was stored under an earlier one. */
    void load(MatchPipeline pipeline) {
        Farm<List<Backlog>, Job.Changes> compilers =
                Farm.onDemand(Runtime.getRuntime().availableProcessors(), worker -> Stage.map(this::compile));
        try (RunningPipeline<List<Backlog>> flow = Pipeline.of(compilers).start("sluice-restore", pipeline::load)) {
            List<Backlog> some = new ArrayList<>();
            ledger.load(Backlog::new, backlog -> {
                if (backlog.kind() == Definition.Kind.DELETED) {
                    deleted.add(backlog);
                } else {
                    byName.put(backlog.definition().name(), backlog);
                }
                if (isSubscription(backlog.definition()) && some.add(backlog) && some.size() == LOADED_PER_JOB) {
                    flow.put(List.copyOf(some));
                    some.clear();
                }
            });
            flow.put(some);
            flow.end();
            flow.completion().join();
        }
    }

    @Nullable
    Backlog find(String name) {
        return byName.get(name);
    }

    Collection<Backlog> all() {
        return byName.values();
    }

    /** Makes the backlog, or gives it a new definition. Throws {@link SluiceException} if it can do neither. */
    Backlog define(Definition definition, @Nullable Route route) {
        Backlog existing = byName.get(definition.name());
        if (existing != null && existing.definition().equals(definition)) {
            return existing;
        }
        long weight = weightOf(definition) - (existing == null ? 0 : weightOf(existing.definition()));
        long cost = costOf(route) - (existing == null ? 0 : costOf(existing.route));
        subscriptions.check(weight);
        unindexedCost.check(cost);
        throwIfPresent(existing == null && isSubscription(definition) ? store.refusalToAdd() : store.refusalToWrite());
        Backlog backlog = existing != null ? existing : ledger.create(Backlog::new, definition);
        if (existing != null) {
            existing.define(store.transaction(), definition);
        } else {
            byName.put(definition.name(), backlog);
            store.transaction().onFailure(() -> byName.remove(definition.name()));
        }
        reroute(backlog, route, weight, cost);
        return backlog;
    }

    /** Throws {@link SluiceException} if the store cannot be written. */
    void delete(Backlog backlog) {
        throwIfPresent(store.refusalToWrite());
        String name = backlog.definition().name();
        reroute(backlog, null, -weightOf(backlog.definition()), -costOf(backlog.route));
        ledger.delete(backlog);
        byName.remove(name);
        deleted.add(backlog);
        store.transaction().onFailure(() -> {
            byName.put(name, backlog);
            deleted.removeLast();
        });
    }

    /** Releases some entries of deleted backlogs, and says whether any are left. */
    boolean purge() {
        while (!deleted.isEmpty() && deleted.element().count() == 0) {
            deleted.remove();
        }
        Backlog backlog = deleted.peek();
        if (backlog != null) {
            for (Entry entry : ledger.entries(backlog, 0, PURGED_PER_TURN)) {
                ledger.release(backlog, entry);
                backlog.raiseFloor(entry.offset() + 1);
            }
        }
        return backlog != null;
    }

    private void reroute(Backlog backlog, @Nullable Route route, long weight, long cost) {
        Route before = backlog.route;
        backlog.route = null;
        if (route != null) {
            backlog.follow(route);
        }
        charge(weight, cost);
        store.transaction().onFailure(() -> {
            backlog.route = before;
            charge(-weight, -cost);
        });
    }

    private Job.Changes compile(List<Backlog> backlogs) {
        Job.Changes changes = new Job.Changes(() -> {});
        for (Backlog backlog : backlogs) {
            Route route = backlog.addRouteTo(changes, backlog.definition().filter());
            charge(weightOf(backlog.definition()), route.unindexedCost);
        }
        return changes;
    }

    private void charge(long weight, long cost) {
        subscriptions.add(weight);
        unindexedCost.add(cost);
    }

    private static boolean isSubscription(Definition definition) {
        return definition.kind() == Definition.Kind.DURABLE || definition.kind() == Definition.Kind.GROUP;
    }

    private static long weightOf(Definition definition) {
        return isSubscription(definition)
                ? Quota.weightOf(definition.topicPattern(), definition.name() + definition.filter())
                : 0;
    }

    private static long costOf(@Nullable Route route) {
        return route == null ? 0 : route.unindexedCost;
    }

    private static void throwIfPresent(@Nullable SluiceException refusal) {
        if (refusal != null) {
            throw refusal;
        }
    }
}
