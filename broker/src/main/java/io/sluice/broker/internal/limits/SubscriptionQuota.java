package io.sluice.broker.internal.limits;

import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The limits on what clients keep in the broker between events: subscriptions, connections, consumers and sessions.
 * For any thread.
 */
public final class SubscriptionQuota {
    private final Limits limits;
    private final Quota count;
    private final Quota memory;
    private final AtomicLong clientBytes = new AtomicLong();

    public SubscriptionQuota(Limits limits) {
        this.limits = limits;
        this.count = new Quota(
                limits.maxSubscriptions(),
                "the broker has reached its limit of " + limits.maxSubscriptions()
                        + " subscriptions (max-subscriptions)");
        this.memory = new Quota(
                limits.subscriptionMemoryBytes(),
                "the broker has reached its limit of " + limits.subscriptionMemoryBytes()
                        + " bytes for subscriptions and connections (subscription-memory); give it a larger heap");
    }

    /** An account with its own limit on unindexed filters. {@code whose} names it in a refusal. */
    public Account newAccount(String whose) {
        return new Account(whose);
    }

    public long usedBytes() {
        return memory.used();
    }

    /** The most that {@link #reserveForClient} would grant now. */
    public long freeForClient() {
        return Math.max(0, Math.max(memory.free(), limits.subscriptionMemoryBytes() / 8 - clientBytes.get()));
    }

    /**
     * Takes memory for a connection, a consumer or a request, or throws {@link SluiceException}. These may go an eighth
     * beyond the limit, so that clients can still connect, drain queues and delete them when filters have filled it.
     */
    public void reserveForClient(long bytes) {
        checkForClient(bytes);
        addForClient(bytes);
    }

    /** Throws if {@link #reserveForClient} would. */
    public void checkForClient(long bytes) {
        if (bytes > freeForClient()) {
            throw memory.refusal();
        }
    }

    /** As {@link #reserveForClient}, for memory that cannot be refused. Negative to give back. */
    public void addForClient(long bytes) {
        clientBytes.addAndGet(bytes);
        memory.add(bytes);
    }

    public SluiceException memoryRefusal() {
        return memory.refusal();
    }

    /** One connection's share, or that of all queues together. */
    public final class Account {
        private final String whose;
        private final AtomicLong unindexedCost = new AtomicLong();

        private Account(String whose) {
            this.whose = whose;
        }

        /** Throws {@link SluiceException} if there is no room for that much more. */
        public void check(Footprint more) {
            count.check(more.count());
            if (more.unindexedCost() > 0 && unindexedCost.get() + more.unindexedCost() > limits.maxUnindexedCost()) {
                throw new SluiceException(
                        Code.LIMIT_REACHED,
                        true,
                        "this filter cannot be indexed, and would take " + whose + " past the limit of "
                                + limits.maxUnindexedCost()
                                + " on the cost of such filters (max-unindexed-cost); add a test of a field against a constant");
            }
            memory.check(more.bytes());
        }

        public boolean hasMemory() {
            return memory.free() > 0;
        }

        public void add(Footprint more) {
            count.add(more.count());
            unindexedCost.addAndGet(more.unindexedCost());
            memory.add(more.bytes());
        }

        public void remove(Footprint less) {
            add(Footprint.NONE.minus(less));
        }
    }
}
