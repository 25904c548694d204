/** Who a client is, and what it may do. Every protocol asks here. */
@NullMarked
package io.sluice.broker.internal.security;

import org.jspecify.annotations.NullMarked;
