/** From a filter's text to its tree, and back. */
@NullMarked
package io.sluice.core.internal.syntax;

import org.jspecify.annotations.NullMarked;
