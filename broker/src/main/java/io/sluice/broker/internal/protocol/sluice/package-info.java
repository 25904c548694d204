/** The native protocol. */
@NullMarked
package io.sluice.broker.internal.protocol.sluice;

import org.jspecify.annotations.NullMarked;
