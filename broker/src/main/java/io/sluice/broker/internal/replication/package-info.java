/** What the broker and the module {@code sluice-cluster} know of each other. Start at {@link Cluster}. */
@NullMarked
package io.sluice.broker.internal.replication;

import org.jspecify.annotations.NullMarked;
