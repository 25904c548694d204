package io.sluice.broker.internal.sets;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.broker.internal.limits.Footprint;
import io.sluice.broker.internal.limits.SubscriptionQuota;
import io.sluice.broker.internal.routing.BindingChanges;
import io.sluice.broker.internal.routing.CompileTask;
import io.sluice.broker.internal.routing.FilterCompiler;
import io.sluice.broker.internal.routing.PreparedFilter;
import io.sluice.broker.internal.routing.PublishQueue;
import io.sluice.broker.internal.routing.Router;
import io.sluice.broker.internal.routing.SetFilter;
import io.sluice.broker.internal.routing.StoreRequest;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.security.UserLimit;
import io.sluice.broker.internal.security.UserQuotas;
import io.sluice.broker.internal.store.StoredFilter;
import io.sluice.broker.internal.store.Transaction;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.core.internal.match.Job;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * The sets' filters in the pipeline, within the limits on subscriptions. A filter is first staged, which indexes it
 * without effect. Once the store has committed its change it is switched on, and otherwise discarded. For any thread.
 */
public final class SetIndex {
    public static final int MAX_ID_BYTES = 256;
    public static final int MAX_PAYLOAD_BYTES = 1024;

    private final Router router;
    private final FilterCompiler compiler;
    private final SubscriptionQuota quota;
    private final SubscriptionQuota.Account account;
    private final UserQuotas userQuotas;

    public SetIndex(Router router, FilterCompiler compiler, SubscriptionQuota quota, UserQuotas userQuotas) {
        this.userQuotas = userQuotas;
        this.router = router;
        this.compiler = compiler;
        this.quota = quota;
        this.account = quota.newAccount("the filter sets");
    }

    /**
     * Compiles filters and adds them to the pipeline, all or none, and then has the store run a request.
     *
     * @param place names a filter, by its position, at the start of its rejection
     * @param warnings gets those of the filters, each after its place; with null, none are sought
     * @param request is given the staged filters, which it must switch on or discard
     */
    <T> CompletableFuture<T> stage(
            PublishQueue queue,
            User user,
            List<StoredFilter> filters,
            IntFunction<String> place,
            @Nullable Consumer<String> warnings,
            Function<List<SetFilter>, StoreRequest<T>> request) {
        CompileTask.Warnings use = warnings == null ? CompileTask.Warnings.NOT_SOUGHT : CompileTask.Warnings.RETURNED;
        List<CompileTask> tasks =
                filters.stream().map(filter -> taskOf(filter).withWarnings(use)).toList();
        return compiler.compileThen(tasks, () -> {
            tasks.forEach(task -> quota.addForClient(-task.reservedBytes()));
            BindingChanges changes = new BindingChanges();
            SetFilter.Packer packer = new SetFilter.Packer(filters.size());
            List<SetFilter> staged = new ArrayList<>(filters.size());
            for (int i = 0; i < filters.size(); i++) {
                try {
                    PreparedFilter prepared = tasks.get(i).result();
                    check(user, filters.get(i));
                    SetFilter filter = packer.pack(filters.get(i), prepared);
                    reserve(filter.footprint());
                    staged.add(filter);
                } catch (SluiceException e) {
                    release(footprintOf(staged));
                    throw new SluiceException(e.code(), e.isRetryable(), place.apply(i) + e.getMessage(), e.column());
                }
                changes.add(staged.get(i), tasks.get(i).result().plan());
                for (int w = 0; warnings != null && w < tasks.get(i).warnings().size(); w++) {
                    warnings.accept(place.apply(i) + tasks.get(i).warnings().get(w));
                }
            }
            StoreRequest<T> task = request.apply(staged);
            changes.addTask(task);
            queue.add(changes);
            return task.result;
        });
    }

    /** As {@link Router#switchFilters}. */
    void switchFilters(FilterSet set, List<SetFilter> fresh, List<SetFilter> old, Runnable whenInEffect) {
        userQuotas.add(set.name().owner(), UserLimit.FILTERS, (long) fresh.size() - old.size());
        router.switchFilters(set.indexed, fresh, old, () -> {
            release(footprintOf(old));
            whenInEffect.run();
        });
    }

    /**
     * Throws {@link SluiceException} unless the owner may have that many more filters. Otherwise it keeps their room until
     * the transaction ends, so that the other changes in it cannot take that too.
     */
    void reserveFor(String owner, long filters, Transaction transaction) {
        if (filters > 0 && !owner.isEmpty()) {
            userQuotas.reserve(userQuotas.owner(owner), UserLimit.FILTERS, filters);
            Runnable giveBack = () -> userQuotas.add(owner, UserLimit.FILTERS, -filters);
            transaction.afterCommit(giveBack);
            transaction.onFailure(giveBack);
        }
    }

    /** For an owner at its limit. It counts the refusal. */
    SluiceException refusalFor(String owner) {
        userQuotas.countRefusal(UserLimit.FILTERS);
        return UserQuotas.refusal(userQuotas.owner(owner), UserLimit.FILTERS);
    }

    long maxFiltersOf(String owner) {
        return userQuotas.owner(owner).limits().get(UserLimit.FILTERS);
    }

    void discard(List<SetFilter> staged) {
        release(footprintOf(staged));
        router.remove(staged);
    }

    /** Before the broker serves. Each replaces any with its id. No limit keeps out what was stored under an earlier one. */
    Job.Changes compileStored(FilterSet set, List<StoredFilter> stored) {
        Job.Changes changes = new Job.Changes(() -> {});
        List<SetFilter> filters = new ArrayList<>(stored.size());
        SetFilter.Packer packer = new SetFilter.Packer(stored.size());
        for (StoredFilter each : stored) {
            PreparedFilter prepared = compiler.compileStored(taskOf(each));
            SetFilter filter = packer.pack(each, prepared);
            filter.startIn(set.indexed);
            router.onLoaded(filter);
            filters.add(filter);
            changes.add(filter, prepared.plan());
        }
        charge(footprintOf(filters));
        userQuotas.add(set.name().owner(), UserLimit.FILTERS, filters.size());
        synchronized (set.indexed) {
            retire(
                    set,
                    filters.stream()
                            .map(set.filters::put)
                            .filter(Objects::nonNull)
                            .toList());
        }
        return changes;
    }

    /** Takes filters out that have left the set's table. */
    void retire(FilterSet set, List<SetFilter> old) {
        if (!old.isEmpty()) {
            switchFilters(set, List.of(), old, () -> {});
        }
    }

    /** Throws {@link SluiceException} if there is no room. */
    void reserve(Footprint footprint) {
        account.check(footprint);
        charge(footprint);
    }

    void charge(Footprint footprint) {
        account.add(footprint);
    }

    void release(Footprint footprint) {
        account.remove(footprint);
    }

    /** Throws {@link SluiceException} for a text that cannot be a filter's id. */
    static void checkId(String id) {
        boolean isText = true;
        for (int at = 0, c; at < id.length(); at += Character.charCount(c)) {
            c = id.codePointAt(at);
            isText &= !Character.isISOControl(c) && Character.getType(c) != Character.SURROGATE;
        }
        if (id.isEmpty() || !isText || id.getBytes(UTF_8).length > MAX_ID_BYTES) {
            throw new SluiceException(
                    Code.BAD_REQUEST,
                    false,
                    "a filter's id has 1 to " + MAX_ID_BYTES + " bytes, and no control character");
        }
    }

    private static void check(User user, StoredFilter given) {
        checkId(given.id());
        if (given.payload().getBytes(UTF_8).length > MAX_PAYLOAD_BYTES) {
            throw new SluiceException(
                    Code.TOO_LARGE, false, "the payload is longer than the limit of " + MAX_PAYLOAD_BYTES + " bytes");
        }
        if (given.expiresAtMillis() < 0) {
            throw new SluiceException(Code.BAD_REQUEST, false, "the expiry time is before 1970");
        }
        user.checkSubscribe(given.topicPattern());
    }

    private static CompileTask taskOf(StoredFilter filter) {
        return new CompileTask(filter.topicPattern(), filter.filter(), false, false);
    }

    private static Footprint footprintOf(List<SetFilter> filters) {
        Footprint sum = Footprint.NONE;
        for (SetFilter filter : filters) {
            sum = sum.plus(filter.footprint());
        }
        return sum;
    }
}
