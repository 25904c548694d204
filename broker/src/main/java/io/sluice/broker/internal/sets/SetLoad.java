package io.sluice.broker.internal.sets;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.routing.PublishQueue;
import io.sluice.broker.internal.routing.SetFilter;
import io.sluice.broker.internal.routing.StoreRequest;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.security.UserLimits;
import io.sluice.broker.internal.store.Database;
import io.sluice.broker.internal.store.FilterSetStore;
import io.sluice.broker.internal.store.StoredFilter;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.core.internal.explain.Lint;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Many filters on their way into a set, all or none. They are indexed and written as they come, to a layer that no set
 * has yet, so that {@link #commit} has little to do. Its methods are for any one thread.
 */
public final class SetLoad {
    /** What {@link #add} should be given at most: few enough that others wait only milliseconds behind them. */
    public static final int FILTERS_PER_PART = 1024;

    /**
     * What a load did.
     *
     * @param removed the filters that it replaced, and with {@code replaces} all others that the set had
     * @param filters the set's size afterwards
     */
    public record Result(int loaded, int removed, int filters) {}

    private final Database database;
    private final FilterSetStore store;
    private final SetRegistry registry;
    private final SetIndex index;
    private final PublishQueue queue;
    private final User user;
    private final String name;
    private final boolean replaces;

    private CompletableFuture<?> lastPart = CompletableFuture.completedFuture(null);

    /** In the order of the filters, and at most one above the limit. Parts add to it one after the other. */
    private volatile List<String> warnings = List.of();

    /** Whether it has been committed or aborted. */
    private boolean isClosed;

    // These belong to the store's thread.
    private FilterTable staged;
    private long layer;
    private boolean hasEnded;

    SetLoad(
            Database database,
            FilterSetStore store,
            SetRegistry registry,
            SetIndex index,
            PublishQueue queue,
            User user,
            String name,
            boolean replaces) {
        this.database = database;
        this.store = store;
        this.registry = registry;
        this.index = index;
        this.queue = queue;
        this.user = user;
        this.name = name;
        this.replaces = replaces;
        this.staged = registry.newTable();
    }

    /**
     * Takes the next filters. The caller bounds memory, by having only a few parts unanswered. If a part fails, so do all
     * later ones and the commit, with the same cause.
     *
     * @param place names a filter, by its position in this part, at the start of its rejection
     */
    public CompletableFuture<?> add(List<StoredFilter> part, IntFunction<String> place) {
        if (isClosed) {
            return closed();
        }
        List<String> found = new ArrayList<>();
        CompletableFuture<Boolean> written = index.stage(
                queue,
                user,
                part,
                place,
                warnings.size() > Lint.MAX_WARNINGS_OF_MANY ? null : found::add,
                filters -> new WritePart(part, filters, place));
        CompletableFuture<?> before = lastPart;
        // Parts are compiled side by side, but the earliest fault is the one to report.
        lastPart = written.exceptionally(failure -> false)
                .thenCompose(unused -> before)
                .thenCompose(unused -> written)
                .thenRun(() -> warnings = Stream.concat(warnings.stream(), found.stream())
                        .limit(Lint.MAX_WARNINGS_OF_MANY + 1)
                        .toList());
        return lastPart;
    }

    /** Completes when the filters are stored and in effect. If it fails, nothing has changed. */
    public CompletableFuture<Result> commit() {
        if (isClosed) {
            return closed();
        }
        isClosed = true;
        CompletableFuture<Result> result = lastPart.thenCompose(unused -> {
            Commit commit = new Commit();
            queue.add(commit);
            return commit.result;
        });
        CompletableFuture<?> unused = result.whenComplete((done, failure) -> queue.add(cause -> discard()));
        return result;
    }

    /** Once the commit has completed: the first warnings of the filters, and a last one if there are more. */
    public List<String> warnings() {
        List<String> shown = new ArrayList<>(warnings);
        if (shown.size() > Lint.MAX_WARNINGS_OF_MANY) {
            shown.set(Lint.MAX_WARNINGS_OF_MANY, Lint.STOPPED);
        }
        return shown;
    }

    /** Gives the load up. Once {@link #commit} has been called, it does nothing. */
    public void abort() {
        if (!isClosed) {
            isClosed = true;
            CompletableFuture<?> unused = lastPart.whenComplete((done, failure) -> queue.add(cause -> discard()));
        }
    }

    private static <T> CompletableFuture<T> closed() {
        return CompletableFuture.failedFuture(new SluiceException(Code.CONFLICT, false, "the load has ended"));
    }

    private String ownerOf(@Nullable FilterSet set) {
        return set == null ? user.name() : set.name().owner();
    }

    /** How many more filters the set would have after the load. */
    private long growthOf(@Nullable FilterSet set) {
        return set == null || replaces
                ? (long) staged.size() - (set == null ? 0 : set.filters.size())
                : staged.toList().stream()
                        .filter(filter -> set.filters.get(new String(filter.id(), UTF_8)) == null)
                        .count();
    }

    private long layer() {
        layer = layer != 0 ? layer : store.newLayer();
        return layer;
    }

    private void discard() {
        if (!hasEnded) {
            hasEnded = true;
            index.discard(staged.toList());
            store.onLayersDeleted(staged.size());
            staged = registry.newTable();
            if (layer != 0) {
                registry.discardLayer(layer);
            }
        }
    }

    private final class WritePart extends StoreRequest<Boolean> {
        private final List<StoredFilter> part;
        private final List<SetFilter> filters;
        private final IntFunction<String> place;

        WritePart(List<StoredFilter> part, List<SetFilter> filters, IntFunction<String> place) {
            this.part = part;
            this.filters = filters;
            this.place = place;
        }

        @Override
        public int cost() {
            return 2 + part.size();
        }

        @Override
        protected void change() {
            database.checkRoom();
            // A load that is over the limit by itself is refused now, whatever it would replace.
            String owner = ownerOf(registry.find(name, user));
            if (staged.size() + part.size() > index.maxFiltersOf(owner)) {
                throw index.refusalFor(owner);
            }
            part.forEach(filter -> store.write(layer(), filter));
        }

        @Override
        protected void finish(boolean isCommitted) {
            if (!isCommitted) {
                index.discard(filters);
                return;
            }
            for (int i = 0; i < filters.size(); i++) {
                SetFilter twin = staged.put(filters.get(i));
                if (twin != null) {
                    index.discard(List.of(twin));
                    result.completeExceptionally(new SluiceException(
                            Code.BAD_REQUEST,
                            false,
                            place.apply(i) + "the id '" + part.get(i).id() + "' is given more than once"));
                }
            }
            result.complete(true);
        }
    }

    private final class Commit extends StoreRequest<Result> {
        private @Nullable FilterSet set;

        @Override
        protected void change() {
            database.checkWritable();
            set = registry.find(name, user);
            if (index.maxFiltersOf(ownerOf(set)) != UserLimits.UNLIMITED) {
                index.reserveFor(ownerOf(set), growthOf(set), database.transaction());
            }
            if (set == null) {
                set = registry.create(name, user, layer());
            } else {
                List<Long> layers = new ArrayList<>(set.definition.layers());
                if (replaces) {
                    layers.forEach(store::deleteLayer);
                    layers.clear();
                }
                layers.add(layer());
                registry.setLayers(set, layers);
            }
            database.transaction().sync();
        }

        @Override
        protected void finish(boolean isCommitted) {
            if (!isCommitted) {
                return;
            }
            hasEnded = true;
            FilterSet target = requireNonNull(set);
            List<SetFilter> fresh = staged.toList();
            List<SetFilter> old;
            if (replaces || target.filters.size() == 0) {
                old = target.filters.toList();
                target.filters = staged;
                store.onLayersDeleted(old.size());
            } else {
                old = fresh.stream()
                        .map(target.filters::put)
                        .filter(Objects::nonNull)
                        .toList();
            }
            staged = registry.newTable();
            Result done = new Result(fresh.size(), old.size(), target.filters.size());
            index.switchFilters(target, fresh, old, () -> result.complete(done));
        }
    }
}
