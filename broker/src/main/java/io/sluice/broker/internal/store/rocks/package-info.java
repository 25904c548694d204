/** The key-value store in a data folder, on RocksDB; start at {@link io.sluice.broker.internal.store.rocks.RocksStore}. */
@NullMarked
package io.sluice.broker.internal.store.rocks;

import org.jspecify.annotations.NullMarked;
