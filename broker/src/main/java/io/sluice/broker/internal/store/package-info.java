/** Stored events and the queues that refer to them, as keys and values. Only the store's thread uses this package. */
@NullMarked
package io.sluice.broker.internal.store;

import org.jspecify.annotations.NullMarked;
