/** Filter sets and rules as steps of a Kafka Streams topology. Start at {@link io.sluice.kafkastreams.FilterTopic}. */
@NullMarked
package io.sluice.kafkastreams;

import org.jspecify.annotations.NullMarked;
