/** Seeded filters and events; start at {@link io.sluice.workload.internal.Workload}. */
@NullMarked
package io.sluice.workload.internal;

import org.jspecify.annotations.NullMarked;
