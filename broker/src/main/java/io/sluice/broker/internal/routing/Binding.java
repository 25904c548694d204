package io.sluice.broker.internal.routing;

import io.sluice.broker.internal.limits.Footprint;
import io.sluice.core.internal.match.Registration;
import io.sluice.core.internal.syntax.Expr;
import org.jspecify.annotations.Nullable;

/** A topic pattern and a filter in the pipeline, and where their matches go. */
public abstract class Binding extends Registration {
    /** What confirms a match that the pipeline left open. Null if the index alone decides. */
    final @Nullable Expr check;

    /** Whether it has left the pipeline. Only the pipeline's collector uses this. */
    boolean isRemoved;

    private final boolean isIndexed;
    private final int unindexedCost;
    private final int retainedBytes;

    /** {@code otherBytes} is the memory that goes with the binding, beside its filter's. */
    protected Binding(PreparedFilter filter, long otherBytes) {
        this.check = filter.check();
        this.isIndexed = filter.isIndexed();
        this.unindexedCost = (int) Math.min(Integer.MAX_VALUE, filter.plan().unindexedCost());
        this.retainedBytes = (int) Math.min(Integer.MAX_VALUE, filter.bytes() + otherBytes);
    }

    public final boolean isIndexed() {
        return isIndexed;
    }

    /** For any thread, which may get figures that are a moment old. Null while the binding leads nowhere. */
    public abstract @Nullable SubscriptionInfo info();

    /** What it takes from a filter set, or null if it has a filter of its own. */
    public @Nullable SetFeed feed() {
        return null;
    }

    /** What it takes from the limits, if its texts have that many characters. */
    protected final Footprint footprint(int characters) {
        return new Footprint(Footprint.countOf(characters), unindexedCost, retainedBytes);
    }

    /** Is called as the binding takes effect, with the number of changes that the router has seen by then. */
    protected void onAdded(long version) {}
}
