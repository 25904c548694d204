/** A Kafka broker to try things on. */
@NullMarked
package io.sluice.kafkalocal;

import org.jspecify.annotations.NullMarked;
