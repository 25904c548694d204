/** The plain evaluator, which defines the right answer. */
@NullMarked
package io.sluice.core.internal.eval;

import org.jspecify.annotations.NullMarked;
