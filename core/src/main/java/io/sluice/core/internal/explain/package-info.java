/** Says why a filter does or does not match: for one event, and over many. */
@NullMarked
package io.sluice.core.internal.explain;

import org.jspecify.annotations.NullMarked;
