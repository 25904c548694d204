package io.sluice.broker.internal.queue;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.limits.Footprint;
import io.sluice.broker.internal.limits.SubscriptionQuota;
import io.sluice.broker.internal.routing.FilterCompiler;
import io.sluice.broker.internal.routing.PreparedFilter;
import io.sluice.broker.internal.routing.Router;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.store.Database;
import io.sluice.broker.internal.store.MessageReference;
import io.sluice.broker.internal.store.MessageStore;
import io.sluice.broker.internal.store.QueueCatalog;
import io.sluice.broker.internal.store.QueueDefinition;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.ReplyTo;
import io.sluice.core.internal.match.Job;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** The queues by name and by id. Changes are part of the current transaction, and are undone if it is refused. */
public final class QueueRegistry {

    private static final int PURGED_PER_STEP = 1024;

    private final Database database;
    private final QueueCatalog catalog;
    private final MessageStore messages;
    private final Router router;
    private final FilterCompiler compiler;
    private final SubscriptionQuota.Account account;
    private final Payers payers;
    private final Map<String, DurableQueue> byName = new HashMap<>();
    private final Long2ObjectHashMap<DurableQueue> byId = new Long2ObjectHashMap<>();
    private final ArrayDeque<DurableQueue> deleted = new ArrayDeque<>();

    /** Histories and last values. Other threads read this for the metrics. */
    private final List<DurableQueue> replayable = new CopyOnWriteArrayList<>();

    /** Each queue that has many bindings, with those. Other threads read the keys for the metrics. */
    private final Map<DurableQueue, Set<DurableQueue>> bindingsOf = new ConcurrentHashMap<>();

    private final List<QueueBinding> unusedBindings = new ArrayList<>();

    private final List<Consumer<DurableQueue>> listeners = new ArrayList<>();

    /** Rises whenever a queue is deleted that a client could declare again. */
    private final AtomicLong deletions = new AtomicLong();

    public QueueRegistry(
            Database database,
            QueueCatalog catalog,
            MessageStore messages,
            Router router,
            FilterCompiler compiler,
            SubscriptionQuota quota,
            Payers payers) {
        this.payers = payers;
        this.database = database;
        this.catalog = catalog;
        this.messages = messages;
        this.router = router;
        this.compiler = compiler;
        this.account = quota.newAccount("the durable subscriptions and groups");
    }

    /** Releases some references of deleted queues. */
    public boolean purge() {
        while (!deleted.isEmpty() && deleted.element().count() == 0) {
            byId.remove(deleted.remove().id());
        }
        DurableQueue queue = deleted.peek();
        List<MessageReference> references = queue == null ? List.of() : messages.references(queue, 0, PURGED_PER_STEP);
        for (MessageReference reference : references) {
            messages.release(requireNonNull(queue), reference);
            queue.raiseFloor(reference.offset() + 1);
        }
        return !references.isEmpty();
    }

    /** Takes over the stored queues, by ascending id. Their bindings may still be compiling. */
    void restore(List<DurableQueue> stored) {
        for (DurableQueue queue : stored) {
            if (queue.isDeleted()) {
                byId.put(queue.id(), queue);
                deleted.add(queue);
            } else {
                register(queue);
            }
        }
        catalog.loadTotals(stored);
        // A binding may be older than its queue.
        stored.forEach(this::link);
        stored.forEach(this::announce);
    }

    /** Undoes {@link #compile}, for a queue that has not been restored. */
    void unbindStored(DurableQueue queue) {
        QueueBinding binding = queue.binding;
        if (binding != null) {
            queue.bind(null);
            account.remove(footprintOf(queue.kind(), binding));
            discard(binding);
        }
    }

    /** Gives each queue the binding that its definition describes. For any thread. */
    Job.Changes compile(List<DurableQueue> queues) {
        Job.Changes changes = new Job.Changes(() -> {});
        for (DurableQueue queue : queues) {
            QueueDefinition definition = queue.definition();
            PreparedFilter compiled = compiler.compileStored(QueueBinding.compileTaskOf(definition));
            QueueBinding binding = QueueBinding.of(definition, compiled);
            queue.bind(binding);
            changes.add(binding, compiled.plan());
            router.onLoaded(binding);
            account.add(footprintOf(queue.kind(), queue.binding));
        }
        return changes;
    }

    @Nullable
    DurableQueue find(String name) {
        return byName.get(name);
    }

    /** A deleted queue is found for as long as it has references. */
    DurableQueue get(long id) {
        return requireNonNull(byId.get(id));
    }

    /** Null if no queue has that id now. */
    @Nullable
    DurableQueue find(long id) {
        return byId.get(id);
    }

    /** One more than the highest id of a queue. */
    long idLimit() {
        return catalog.idLimit();
    }

    /** Throws {@link SluiceException} unless there is such a durable subscription or group, and the user may use it. */
    DurableQueue getFor(User user, String name) {
        DurableQueue queue = byName.get(name);
        if (queue == null || !queue.kind().isConsumed() || ReplyTo.isTemporary(name)) {
            throw new SluiceException(Code.NOT_FOUND, false, "there is no queue '" + name + "'");
        }
        user.checkUse(
                "'" + name + "'", queue.definition().owner(), queue.definition().topicPattern());
        return queue;
    }

    /** The listener is told of each queue that is loaded, and after each commit that makes, changes or deletes one. */
    void onDefined(Consumer<DurableQueue> listener) {
        listeners.add(listener);
    }

    Collection<DurableQueue> all() {
        return byName.values();
    }

    Set<String> names() {
        return byName.keySet();
    }

    /** For any thread. */
    List<DurableQueue> replayable() {
        return replayable;
    }

    /** For any thread. The queues that no binding in the pipeline reports as its own. */
    Stream<DurableQueue> unbound() {
        return Stream.concat(replayable.stream().filter(queue -> queue.binding == null), bindingsOf.keySet().stream());
    }

    /** For any thread. */
    long deletions() {
        return deletions.get();
    }

    /** Makes the queue, or gives it a new definition and binding. Throws {@link SluiceException} if it can do neither. */
    DurableQueue define(QueueDefinition definition, @Nullable QueueBinding binding) {
        DurableQueue existing = byName.get(definition.name());
        if (existing != null && existing.definition().equals(definition)) {
            return existing;
        }
        account.check(footprintOf(definition.kind(), binding)
                .minus(footprintOf(definition.kind(), existing == null ? null : existing.binding)));
        if (existing == null && definition.kind().isSubscription()) {
            payers.checkRoomFor(definition);
            database.checkRoom();
        } else {
            database.checkWritable();
        }
        DurableQueue queue = existing != null ? existing : catalog.create(DurableQueue::new, definition);
        if (existing != null) {
            // Its owner may change. The undoing is registered first, so that it runs after the definition's.
            database.transaction().onFailure(() -> payers.charge(existing));
            if (!existing.definition().topicPattern().equals(definition.topicPattern())) {
                // They were compiled with the old pattern.
                deleteSelectors(existing);
            }
            catalog.redefine(existing, definition);
            payers.charge(existing);
        } else {
            register(queue);
            database.transaction().onFailure(() -> {
                unregister(queue);
                byId.remove(queue.id());
            });
        }
        rebind(queue, binding);
        database.transaction().afterCommit(() -> announce(queue));
        return queue;
    }

    /** Its bindings go with it. Throws {@link SluiceException} if the store cannot be written. */
    void delete(DurableQueue queue) {
        database.checkWritable();
        List.copyOf(bindingsOf.getOrDefault(queue, Set.of())).forEach(this::delete);
        deleteSelectors(queue);
        String name = queue.definition().name();
        boolean isSelector = queue.isSelector();
        rebind(queue, null);
        unregister(queue);
        // Registered before the definition changes, so that it runs after that change has been undone.
        database.transaction().onFailure(() -> register(queue));
        database.transaction().afterCommit(() -> deleted.add(queue));
        database.transaction().afterCommit(() -> announce(queue));
        catalog.delete(queue);
        if (!isSelector && !ReplyTo.isTemporary(name)) {
            deletions.incrementAndGet();
        }
    }

    /** Has a binding taken out of the pipeline, because no queue uses it. */
    void discard(QueueBinding binding) {
        unusedBindings.add(binding);
    }

    void removeUnusedBindings() {
        if (!unusedBindings.isEmpty()) {
            router.remove(unusedBindings);
            unusedBindings.clear();
        }
    }

    private void deleteSelectors(DurableQueue queue) {
        if (queue.selectors != null) {
            List.copyOf(queue.selectors.all).forEach(this::delete);
        }
    }

    private void rebind(DurableQueue queue, @Nullable QueueBinding next) {
        QueueBinding before = queue.binding;
        Footprint change = footprintOf(queue.kind(), next).minus(footprintOf(queue.kind(), before));
        queue.bind(next);
        account.add(change);
        database.transaction().onFailure(() -> {
            queue.bind(before);
            account.remove(change);
        });
        if (before != null) {
            database.transaction().afterCommit(() -> {
                before.replacedAt = next == null ? 0 : next.addedAt;
                discard(before);
            });
        }
    }

    private void announce(DurableQueue queue) {
        listeners.forEach(listener -> listener.accept(queue));
    }

    private void register(DurableQueue queue) {
        byName.put(queue.definition().name(), queue);
        byId.put(queue.id(), queue);
        payers.charge(queue);
        link(queue);
        if (queue.definition().attributes().hasManyBindings()) {
            bindingsOf.put(queue, new LinkedHashSet<>(2));
        } else if (!queue.kind().isSubscription()) {
            replayable.add(queue);
        }
    }

    private void link(DurableQueue binding) {
        DurableQueue target = binding.kind() == QueueDefinition.Kind.BINDING
                ? byName.get(binding.definition().target())
                : null;
        if (target != null) {
            binding.target = target;
            if (binding.isSelector()) {
                target.selectors = target.selectors != null ? target.selectors : new QueueSelectors();
                target.selectors.all.add(binding);
                QueueSelectors.countUser(binding, 0);
            } else {
                requireNonNull(bindingsOf.get(target)).add(binding);
            }
        }
    }

    private void unregister(DurableQueue queue) {
        byName.remove(queue.definition().name());
        replayable.remove(queue);
        payers.uncharge(queue);
        bindingsOf.remove(queue);
        if (queue.target != null && queue.isSelector()) {
            QueueSelectors selectors = requireNonNull(queue.target.selectors);
            selectors.all.remove(queue);
            selectors.idle.remove(queue);
            queue.target.selectors = selectors.all.isEmpty() ? null : selectors;
        } else if (queue.target != null) {
            requireNonNull(bindingsOf.get(queue.target)).remove(queue);
        }
    }

    /** The broker's own histories count against no limit. */
    private static Footprint footprintOf(QueueDefinition.Kind kind, @Nullable QueueBinding binding) {
        return binding == null || !kind.isSubscription() ? Footprint.NONE : binding.footprint();
    }
}
