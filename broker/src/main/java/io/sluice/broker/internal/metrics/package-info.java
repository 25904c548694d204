/** What the broker counts and samples as events pass. It is cheap enough to be always on. */
@NullMarked
package io.sluice.broker.internal.metrics;

import org.jspecify.annotations.NullMarked;
