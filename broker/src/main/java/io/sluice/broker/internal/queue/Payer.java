package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.security.Usage;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.security.UserLimit;
import io.sluice.broker.internal.security.UserLimits;
import io.sluice.broker.internal.security.UserQuotas;
import io.sluice.broker.internal.store.QueueDefinition;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The queues that count against one user's limits. It belongs to the store's thread, and others may read its room.
 *
 * <p>If the user's queues drop their oldest events, the largest give way first: each may keep a fair share of the limit.
 */
final class Payer {
    /** The share is worked out again after the user's bytes, or as many of its queues, have grown by this fraction. */
    private static final int FRACTION = 16;

    final String name;
    final Usage usage;

    private final UserQuotas quotas;
    private final Set<DurableQueue> queues = new LinkedHashSet<>(2);

    private long share = UserLimits.UNLIMITED;
    private long arrivals;
    private long bytesWhenShared;

    Payer(String name, UserQuotas quotas) {
        this.name = name;
        this.quotas = quotas;
        this.usage = quotas.hold(name);
    }

    /** What a definition counts as, or null for a queue whose bindings count in its place. */
    static @Nullable UserLimit limitOf(QueueDefinition queue) {
        return queue.rule() != null
                ? UserLimit.RULES
                : queue.attributes().hasManyBindings() ? null : UserLimit.SUBSCRIPTIONS;
    }

    void add(DurableQueue queue) {
        queues.add(queue);
        count(queue, 1);
        queue.chargeTo(this);
    }

    /** Says whether that was its last queue, after which it must not be used. */
    boolean remove(DurableQueue queue) {
        queues.remove(queue);
        count(queue, -1);
        queue.chargeTo(null);
        if (queues.isEmpty()) {
            usage.release();
        }
        return queues.isEmpty();
    }

    User user() {
        return quotas.owner(name);
    }

    boolean dropsOldest() {
        return user().limits().dropsOldest();
    }

    long maxBytes() {
        return user().limits().get(UserLimit.STORED);
    }

    /** How many more bytes its queues may hold. Negative if they hold too many. */
    long room() {
        return maxBytes() - usage.get(UserLimit.STORED);
    }

    /** Counts a refusal for want of {@link #room}, and returns its cause. */
    String refuse() {
        quotas.countRefusal(UserLimit.STORED);
        return UserQuotas.describe(user(), UserLimit.STORED);
    }

    boolean isOverShare(DurableQueue queue) {
        return queue.bytes() > share && room() < 0 && dropsOldest();
    }

    void onGrowing() {
        arrivals++;
    }

    /** Has the next {@link #rebalance} work the share out, as if all its queues had grown. */
    void expireShare() {
        arrivals = queues.size();
    }

    /** If the user is over the limit and the share is out of date, works it out, and visits the queues that are over it. */
    void rebalance(Consumer<DurableQueue> overShare) {
        long left = maxBytes();
        long used = usage.get(UserLimit.STORED);
        if (queues.isEmpty()
                || used <= left
                || (arrivals * FRACTION < queues.size() && used - bytesWhenShared < left / FRACTION)) {
            return;
        }
        arrivals = 0;
        bytesWhenShared = used;
        long[] sizes = queues.stream().mapToLong(DurableQueue::bytes).sorted().toArray();
        for (int i = 0; i < sizes.length; left -= sizes[i++]) {
            share = left / (sizes.length - i);
            if (sizes[i] > share) {
                break;
            }
        }
        queues.stream().filter(queue -> queue.bytes() > share).forEach(overShare);
    }

    private void count(DurableQueue queue, int change) {
        UserLimit limit = limitOf(queue.definition());
        if (limit != null) {
            usage.add(limit, change);
        }
    }
}
