/** What the protocols share. A new one implements {@link ProtocolProvider}, and is named in {@code META-INF/services}. */
@NullMarked
package io.sluice.broker.internal.protocol;

import org.jspecify.annotations.NullMarked;
