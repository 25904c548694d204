/** Posts queues' events by HTTP; start at {@link Webhooks}. Its classes belong to one thread unless they say otherwise. */
@NullMarked
package io.sluice.broker.internal.webhook;

import org.jspecify.annotations.NullMarked;
