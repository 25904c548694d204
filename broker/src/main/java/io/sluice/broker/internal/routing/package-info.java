/** From a publisher's queue, through matching, to subscribers' outboxes or the store. Start at {@link Router}. */
@NullMarked
package io.sluice.broker.internal.routing;

import org.jspecify.annotations.NullMarked;
