/** Other matchers and brokers, each set up as its own documentation advises, and the JMH benchmarks. */
@NullMarked
package io.sluice.peers;

import org.jspecify.annotations.NullMarked;
