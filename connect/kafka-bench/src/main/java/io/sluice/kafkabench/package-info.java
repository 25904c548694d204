/** Benchmarks against a real Kafka. */
@NullMarked
package io.sluice.kafkabench;

import org.jspecify.annotations.NullMarked;
