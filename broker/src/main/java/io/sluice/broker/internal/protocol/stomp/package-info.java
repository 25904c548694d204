/** STOMP 1.0 to 1.2. */
@NullMarked
package io.sluice.broker.internal.protocol.stomp;

import org.jspecify.annotations.NullMarked;
