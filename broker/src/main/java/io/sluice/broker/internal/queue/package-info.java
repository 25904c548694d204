/** What is kept and for whom: durable subscriptions, groups and history. Protocols see only {@link QueueService}. */
@NullMarked
package io.sluice.broker.internal.queue;

import org.jspecify.annotations.NullMarked;
