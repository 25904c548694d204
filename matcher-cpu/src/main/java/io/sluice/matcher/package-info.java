/** Matches events against many filters inside your own program; see {@link io.sluice.matcher.FilterIndex}. */
@NullMarked
package io.sluice.matcher;

import org.jspecify.annotations.NullMarked;
