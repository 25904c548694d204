/** The events that wait for each connection's socket, and the bounds on them. */
@NullMarked
package io.sluice.broker.internal.delivery;

import org.jspecify.annotations.NullMarked;
