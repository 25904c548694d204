/** Listens, and wires the broker together. */
@NullMarked
package io.sluice.broker.internal.server;

import org.jspecify.annotations.NullMarked;
