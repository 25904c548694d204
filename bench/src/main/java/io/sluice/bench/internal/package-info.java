/** Measures engines and brokers, and reports; start at {@link io.sluice.bench.internal.Suite}. */
@NullMarked
package io.sluice.bench.internal;

import org.jspecify.annotations.NullMarked;
