/** Typed pipelines and farms; start at {@link io.sluice.stream.Pipeline}. Knows nothing of publish/subscribe. */
@NullMarked
package io.sluice.stream;

import org.jspecify.annotations.NullMarked;
