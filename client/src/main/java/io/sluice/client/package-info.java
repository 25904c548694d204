/** The Java client; start at {@link io.sluice.client.SluiceClient}. */
@NullMarked
package io.sluice.client;

import org.jspecify.annotations.NullMarked;
