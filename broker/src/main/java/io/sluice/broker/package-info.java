/** The broker, for embedding; start at {@link io.sluice.broker.Broker}. */
@NullMarked
package io.sluice.broker;

import org.jspecify.annotations.NullMarked;
