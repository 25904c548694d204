/** Small tools for bytes and dense ids. */
@NullMarked
package io.sluice.core.internal.util;

import org.jspecify.annotations.NullMarked;
