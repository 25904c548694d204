/** The native protocol. */
@NullMarked
package io.sluice.broker.internal.wire;

import org.jspecify.annotations.NullMarked;
