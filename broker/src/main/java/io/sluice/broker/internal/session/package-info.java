/** One client's life in the broker, whatever its protocol. Start at {@link ClientSession}. */
@NullMarked
package io.sluice.broker.internal.session;

import org.jspecify.annotations.NullMarked;
