package io.sluice.broker.internal.protocol;

import io.sluice.broker.internal.limits.Footprint;
import io.sluice.broker.internal.limits.SubscriptionQuota;

/**
 * The heap that a protocol keeps for one connection, session or will between events. It counts against the memory for
 * subscriptions. One thread at a time may use it.
 */
public final class ClientMemory {
    /** This much is never refused, so that an ordinary client goes on when others have filled the memory. */
    private static final long GUARANTEED_BYTES = 1 << 10;

    /** The shared count moves in these steps, and so not for every message. */
    private static final long STEP_BYTES = 256;

    private final SubscriptionQuota.Account account;
    private long bytes;
    private long charged;
    private boolean isClosed;

    public ClientMemory(SubscriptionQuota.Account account) {
        this.account = account;
    }

    /** Throws a {@link SluiceException} that names the limit, unless there is room for that much more. */
    public void check(long more) {
        if (bytes + more > GUARANTEED_BYTES) {
            account.check(new Footprint(0, 0, more));
        }
    }

    /** As {@link #check} and then {@link #add}. */
    public void reserve(long more) {
        check(more);
        add(more);
    }

    /** For memory that cannot be refused. Negative to give back. */
    public void add(long more) {
        resize(bytes + more);
    }

    public void resize(long total) {
        bytes = total;
        long wanted = isClosed ? 0 : (total + STEP_BYTES - 1) / STEP_BYTES * STEP_BYTES;
        if (wanted != charged) {
            account.add(new Footprint(0, 0, wanted - charged));
            charged = wanted;
        }
    }

    /** Whether the broker has any of this memory left. */
    public boolean hasRoom() {
        return account.hasMemory();
    }

    /** Gives all back, and charges nothing from now on. */
    public void close() {
        isClosed = true;
        resize(0);
    }
}
