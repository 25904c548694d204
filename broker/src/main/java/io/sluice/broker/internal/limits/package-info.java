/** The broker's limits, and the budgets that hold its memory within them. */
@NullMarked
package io.sluice.broker.internal.limits;

import org.jspecify.annotations.NullMarked;
