/** The clustering engine's index: immutable trees of packed columns, built from the filters and a sample of events. */
@NullMarked
package io.sluice.matcher.internal.clustering;

import org.jspecify.annotations.NullMarked;
