package io.sluice.broker.internal.routing;

import io.sluice.core.internal.plan.Plan;
import io.sluice.core.internal.syntax.Expr;
import org.jspecify.annotations.Nullable;

/**
 * A compiled topic pattern and filter, ready to become a {@link Binding}.
 *
 * @param check what confirms a match that the pipeline left open, or null if the index alone decides
 * @param unindexedCost the work that it adds to every event
 * @param bytes an estimate of the heap that it will take in the pipeline
 * @param tree the parsed filter, if that was asked for
 * @param treeBytes an upper estimate of the tree's heap
 * @param fingerprint if it was asked for: equal for filters that differ only in how they are written
 * @param namesSystem whether its pattern names {@code $SYS}, so that it gets the broker's own events
 * @param ownsTemporary whether it is for the owner of the temporary topic that its pattern names
 */
public record PreparedFilter(
        Plan plan,
        @Nullable Expr check,
        boolean isIndexed,
        long unindexedCost,
        long bytes,
        @Nullable Expr tree,
        long treeBytes,
        long fingerprint,
        boolean namesSystem,
        boolean ownsTemporary) {}
