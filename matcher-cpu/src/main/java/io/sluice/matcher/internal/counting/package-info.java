/** The counting engine's index. */
@NullMarked
package io.sluice.matcher.internal.counting;

import org.jspecify.annotations.NullMarked;
