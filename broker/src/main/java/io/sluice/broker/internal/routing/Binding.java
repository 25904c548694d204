package io.sluice.broker.internal.routing;

import io.sluice.broker.internal.limits.Footprint;
import io.sluice.core.internal.match.Registration;
import io.sluice.core.internal.syntax.Expr;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A topic pattern and a filter in the pipeline, and where their matches go. */
public abstract class Binding extends Registration {

    /** What a filter costs. Those that the index alone decides share these objects, since there may be millions. */
    private record Cost(
            @Nullable Expr check,
            boolean isIndexed,
            int unindexedCost,
            int retainedBytes,
            boolean namesSystem,
            boolean ownsTemporary) {
        private static final Cost[] PLAIN = IntStream.range(0, 1024)
                .mapToObj(bytes -> new Cost(null, true, 0, bytes, false, false))
                .toArray(Cost[]::new);

        static Cost of(PreparedFilter filter, long bytes) {
            return filter.check() == null
                            && filter.isIndexed()
                            && !filter.namesSystem()
                            && !filter.ownsTemporary()
                            && bytes < PLAIN.length
                    ? PLAIN[(int) bytes]
                    : new Cost(
                            filter.check(),
                            filter.isIndexed(),
                            (int) Math.min(Integer.MAX_VALUE, filter.unindexedCost()),
                            (int) Math.min(Integer.MAX_VALUE, bytes),
                            filter.namesSystem(),
                            filter.ownsTemporary());
        }
    }

    private final Cost cost;

    /** {@code otherBytes} is the memory that goes with the binding, beside its filter's. */
    protected Binding(PreparedFilter filter, long otherBytes) {
        this.cost = Cost.of(filter, filter.bytes() + otherBytes);
    }

    /** What confirms a match that the pipeline left open. Null if the index alone decides. */
    final @Nullable Expr check() {
        return cost.check;
    }

    public final boolean isIndexed() {
        return cost.isIndexed;
    }

    /** Only then does it get the broker's own events. */
    final boolean namesSystem() {
        return cost.namesSystem;
    }

    /** Only then does it get the events of a temporary topic. */
    final boolean ownsTemporary() {
        return cost.ownsTemporary;
    }

    /** Whether the backlog in its {@link #info} is that of a queue with many bindings, and so not for it to count. */
    public boolean sharesBacklog() {
        return false;
    }

    /** For any thread, which may get figures that are a moment old. Null while the binding leads nowhere. */
    public abstract @Nullable SubscriptionInfo info();

    /** What it takes from a filter set, or null if it has a filter of its own. */
    public @Nullable SetFeed feed() {
        return null;
    }

    /** What it takes from the limits, if its texts have that many characters. */
    protected final Footprint footprint(int characters) {
        return new Footprint(Footprint.countOf(characters), cost.unindexedCost, cost.retainedBytes);
    }

    /** Is called as the binding takes effect, with the number of changes that the router has seen by then. */
    protected void onAdded(long version) {}
}
