/** Stored filter sets; start at {@link io.sluice.broker.internal.sets.FilterSets}. */
@NullMarked
package io.sluice.broker.internal.sets;

import org.jspecify.annotations.NullMarked;
