/** Bridges, which move events to and from other brokers and Kafka. Start at {@link Bridges}. */
@NullMarked
package io.sluice.broker.internal.bridge;

import org.jspecify.annotations.NullMarked;
