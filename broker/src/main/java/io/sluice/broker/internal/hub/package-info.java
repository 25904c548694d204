/** What every protocol shares: the way of events from publishers' inboxes to subscribers' outboxes, and the pushing back. */
@NullMarked
package io.sluice.broker.internal.hub;

import org.jspecify.annotations.NullMarked;
