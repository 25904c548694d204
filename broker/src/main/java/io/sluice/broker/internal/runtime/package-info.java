/** Time and threads. The rest of the broker is given these, so that a test can replace them. */
@NullMarked
package io.sluice.broker.internal.runtime;

import org.jspecify.annotations.NullMarked;
