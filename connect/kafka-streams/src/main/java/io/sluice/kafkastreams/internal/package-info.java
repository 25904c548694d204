/** The processors behind {@link io.sluice.kafkastreams}, and the ready application. */
@NullMarked
package io.sluice.kafkastreams.internal;

import org.jspecify.annotations.NullMarked;
