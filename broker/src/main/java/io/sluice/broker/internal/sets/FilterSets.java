package io.sluice.broker.internal.sets;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.event.InboundMessage;
import io.sluice.broker.internal.event.MatchList;
import io.sluice.broker.internal.routing.CommitPath;
import io.sluice.broker.internal.routing.PublishQueue;
import io.sluice.broker.internal.routing.PutResult;
import io.sluice.broker.internal.routing.Router;
import io.sluice.broker.internal.routing.SetFilter;
import io.sluice.broker.internal.routing.StoreRequest;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.store.Database;
import io.sluice.broker.internal.store.FilterSetStore;
import io.sluice.broker.internal.store.SetName;
import io.sluice.broker.internal.store.StoredFilter;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.Storage;
import io.sluice.core.internal.read.EventBatch;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Stored, named collections of filters. For any thread. A change is answered once it is stored and in effect.
 *
 * <p>A future completes on one of the broker's threads, so what follows it must not wait. A refusal is a {@link
 * SluiceException}, thrown or in the future. The caller bounds how many requests it has open.
 */
public final class FilterSets {
    /** {@code matches} counts from the broker's start. */
    public record SetInfo(String name, String owner, int filters, long matches) {}

    /** {@code matches} counts from when the filter was put, or from the broker's start. */
    public record FilterInfo(StoredFilter filter, long matches) {}

    /** {@code next} is the {@code after} of the next page, or null at the end. A page may be short, even empty, before that. */
    public record Page(List<FilterInfo> filters, @Nullable String next) {}

    private final Router router;
    private final CommitPath commitPath;
    private final Database database;
    private final FilterSetStore store;
    private final SetRegistry registry;
    private final SetIndex index;
    private final Clock clock;

    /** Single filters share the turns of one publisher, however many clients put them. */
    private final PublishQueue puts;

    public FilterSets(
            Router router,
            CommitPath commitPath,
            Database database,
            FilterSetStore store,
            SetRegistry registry,
            SetIndex index,
            Clock clock) {
        this.router = router;
        this.commitPath = commitPath;
        this.database = database;
        this.store = store;
        this.registry = registry;
        this.index = index;
        this.clock = clock;
        this.puts = router.newQueue();
    }

    /** The set that a subscription or a queue of this user would read. */
    public SetName resolve(User user, String name) {
        return registry.getCommitted(name, user).name();
    }

    public SetInfo info(User user, String name) {
        return registry.getCommitted(name, user).info();
    }

    /** The sets that the user may use, in the order of their names, from the first after {@code after}. */
    public Stream<SetInfo> list(User user, String after) {
        return registry.committed().tailMap(after, false).values().stream()
                .filter(set -> set.isOpenTo(user))
                .map(FilterSet::info);
    }

    /** Adds or replaces a filter, and makes the set if need be. */
    public CompletableFuture<PutResult> put(User user, String name, StoredFilter filter) {
        checkMayWrite(user, name);
        List<String> warnings = new ArrayList<>();
        return index.stage(
                        puts,
                        user,
                        List.of(filter),
                        unused -> "",
                        warnings::add,
                        staged -> new Put(user, name, filter, staged))
                .thenApply(isNew -> new PutResult(isNew, warnings));
    }

    /** Begins a load, which must be committed or aborted. With {@code replaces}, the set keeps none of its other filters. */
    public SetLoad beginLoad(User user, String name, boolean replaces) {
        checkMayWrite(user, name);
        return new SetLoad(database, store, registry, index, router.newQueue(), user, name, replaces);
    }

    public CompletableFuture<?> delete(User user, String name, String id) {
        SetIndex.checkId(id);
        return post(new Delete(user, name, id));
    }

    /** Deletes a set, and answers how many filters it had. Its readers stay, and go on if its owner makes it again. */
    public CompletableFuture<Integer> drop(User user, String name) {
        return post(new Drop(user, name));
    }

    public CompletableFuture<FilterInfo> get(User user, String name, String id) {
        SetIndex.checkId(id);
        return StoreRequest.read(commitPath, database, () -> {
            FilterSet set = registry.get(name, user);
            StoredFilter filter = store.get(set.definition, id);
            if (filter == null || filter.hasExpired(clock.currentTimeMillis())) {
                throw noSuchFilter(name, id);
            }
            return infoOf(set, filter);
        });
    }

    /** Up to {@code most} filters, in the order of their ids' bytes, from the first after {@code after}. */
    public CompletableFuture<Page> page(User user, String name, String after, int most) {
        return StoreRequest.read(commitPath, database, () -> {
            FilterSet set = registry.get(name, user);
            List<StoredFilter> page = store.page(set.definition.layers(), after, most);
            String last = page.isEmpty() ? null : page.get(page.size() - 1).id();
            long now = clock.currentTimeMillis();
            return new Page(
                    page.stream()
                            .filter(filter -> !filter.hasExpired(now))
                            .map(filter -> infoOf(set, filter))
                            .toList(),
                    last == null || store.page(set.definition.layers(), last, 1).isEmpty() ? null : last);
        });
    }

    /** The filters that an event matches, or null for none. The event is not published, and no count changes. */
    public CompletableFuture<@Nullable MatchList> match(User user, String name, InboundMessage event) {
        EventBatch events = new EventBatch();
        event.addTo(events);
        events.setTime(clock.currentTimeMillis());
        CompletableFuture<@Nullable MatchList> result = new CompletableFuture<>();
        router.match(router.newQueue(), events, resolve(user, name), probe -> {
            SluiceException refusal = probe.refusal(0);
            if (refusal != null) {
                result.completeExceptionally(refusal);
            } else {
                result.complete(probe.matches(0));
            }
        });
        return result;
    }

    private <T> CompletableFuture<T> post(StoreRequest<T> request) {
        commitPath.post(request);
        return request.result;
    }

    /** Refuses early what the store would refuse in the end. */
    private void checkMayWrite(User user, String name) {
        SluiceException fault = Storage.nameFault(name);
        if (fault != null) {
            throw fault;
        }
        FilterSet set = registry.committed().get(name);
        if (set != null) {
            set.checkUse(user);
        } else {
            user.checkSubscribe("#");
        }
    }

    private boolean isLive(@Nullable SetFilter filter) {
        return filter != null && !filter.hasExpired(clock);
    }

    private static FilterInfo infoOf(FilterSet set, StoredFilter filter) {
        SetFilter indexed = set.filters.get(filter.id());
        return new FilterInfo(filter, indexed == null ? 0 : indexed.matches());
    }

    private static SluiceException noSuchFilter(String name, String id) {
        return new SluiceException(Code.NOT_FOUND, false, "the filter set '" + name + "' has no filter '" + id + "'");
    }

    /** A change to one set. Memory follows the disk only after the commit, so there is little to undo. */
    private abstract class Change<T> extends StoreRequest<T> {
        final User user;
        final String name;
        private @Nullable FilterSet set;

        Change(User user, String name) {
            this.user = user;
            this.name = name;
        }

        /** Adds to the transaction, and returns the set. */
        abstract FilterSet write();

        abstract void apply(FilterSet committed);

        void onRejected() {}

        @Override
        protected final void change() {
            set = write();
            database.transaction().sync();
        }

        @Override
        protected final void finish(boolean isCommitted) {
            if (isCommitted) {
                apply(requireNonNull(set));
            } else {
                onRejected();
            }
        }
    }

    private final class Put extends Change<Boolean> {
        private final StoredFilter filter;
        private final List<SetFilter> staged;

        Put(User user, String name, StoredFilter filter, List<SetFilter> staged) {
            super(user, name);
            this.filter = filter;
            this.staged = staged;
        }

        @Override
        FilterSet write() {
            FilterSet set = registry.find(name, user);
            database.checkRoom();
            if (set == null || set.filters.get(filter.id()) == null) {
                index.reserveFor(set == null ? user.name() : set.name().owner(), 1, database.transaction());
            }
            set = set != null ? set : registry.create(name, user, store.newLayer());
            store.put(set.definition, filter);
            return set;
        }

        @Override
        void apply(FilterSet set) {
            SetFilter old = set.filters.put(staged.get(0));
            boolean isNew = !isLive(old);
            index.switchFilters(set, staged, old == null ? List.of() : List.of(old), () -> result.complete(isNew));
        }

        @Override
        void onRejected() {
            index.discard(staged);
        }
    }

    private final class Delete extends Change<Boolean> {
        private final String id;

        Delete(User user, String name, String id) {
            super(user, name);
            this.id = id;
        }

        @Override
        FilterSet write() {
            FilterSet set = registry.get(name, user);
            database.checkWritable();
            store.delete(set.definition, id);
            return set;
        }

        @Override
        void apply(FilterSet set) {
            SetFilter old = set.filters.remove(id);
            boolean existed = isLive(old);
            index.switchFilters(set, List.of(), old == null ? List.of() : List.of(old), () -> {
                if (existed) {
                    result.complete(true);
                } else {
                    result.completeExceptionally(noSuchFilter(name, id));
                }
            });
        }
    }

    private final class Drop extends Change<Integer> {
        Drop(User user, String name) {
            super(user, name);
        }

        @Override
        FilterSet write() {
            FilterSet set = registry.get(name, user);
            user.checkDelete("the filter set '" + name + "'", set.name().owner());
            database.checkWritable();
            registry.drop(set);
            return set;
        }

        @Override
        void apply(FilterSet set) {
            List<SetFilter> old = set.filters.toList();
            set.filters = registry.newTable();
            store.onLayersDeleted(old.size());
            index.switchFilters(set, List.of(), old, () -> result.complete(old.size()));
        }
    }
}
