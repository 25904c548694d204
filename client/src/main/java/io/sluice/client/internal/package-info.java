/** The native wire format, which the broker shares. It is specified in docs/protocol.md. */
@NullMarked
package io.sluice.client.internal;

import org.jspecify.annotations.NullMarked;
