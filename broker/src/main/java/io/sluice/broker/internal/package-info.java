/** The listening port, which hands each connection to its protocol. */
@NullMarked
package io.sluice.broker.internal;

import org.jspecify.annotations.NullMarked;
