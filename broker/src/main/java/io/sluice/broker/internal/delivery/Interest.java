package io.sluice.broker.internal.delivery;

import io.sluice.core.internal.match.Registration;
import io.sluice.core.internal.plan.Plan;
import org.jspecify.annotations.Nullable;

/** One of the broker's filters in the pipeline. */
public abstract class Interest extends Registration {
    /** Its share of the quota. */
    public final int unindexedCost;

    private final boolean isIndexed;

    protected Interest(Plan plan) {
        this.unindexedCost = (int) Math.min(Integer.MAX_VALUE, plan.unindexedCost());
        this.isIndexed = plan.isIndexed();
    }

    public final boolean isIndexed() {
        return isIndexed;
    }

    /** For any thread, which may get figures that are a moment old. Null while it leads nowhere. */
    public abstract @Nullable Profile profile();
}
