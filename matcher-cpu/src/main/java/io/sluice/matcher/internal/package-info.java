/** The two CPU engines, as the pipeline sees them. */
@NullMarked
package io.sluice.matcher.internal;

import org.jspecify.annotations.NullMarked;
