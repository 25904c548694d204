package io.sluice.broker.internal.limits;

import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import java.util.concurrent.atomic.AtomicLong;

/** How much of something is in use, against its limit. For any thread. */
public final class Quota {
    private final AtomicLong used = new AtomicLong();
    private final long limit;
    private final String refusal;

    /** {@code refusal} names the limit. */
    public Quota(long limit, String refusal) {
        this.limit = limit;
        this.refusal = refusal;
    }

    public long used() {
        return used.get();
    }

    /** Negative if more is in use than the limit allows, as after the limit has been lowered. */
    public long free() {
        return limit - used.get();
    }

    /** Throws {@link SluiceException} if there is no room for that much more. */
    public void check(long more) {
        if (more > 0 && more > free()) {
            throw refusal();
        }
    }

    /** Negative to give back. */
    public void add(long amount) {
        used.addAndGet(amount);
    }

    public SluiceException refusal() {
        return new SluiceException(Code.LIMIT_REACHED, true, refusal);
    }
}
