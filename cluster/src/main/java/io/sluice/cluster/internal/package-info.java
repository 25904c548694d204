/** The broker's commit log, replicated with Apache Ratis. Start at {@link Node}. */
@NullMarked
package io.sluice.cluster.internal;

import org.jspecify.annotations.NullMarked;
