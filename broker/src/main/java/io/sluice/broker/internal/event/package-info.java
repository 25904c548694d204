/** Events as the broker holds them: in batches, with properties beside their headers. */
@NullMarked
package io.sluice.broker.internal.event;

import org.jspecify.annotations.NullMarked;
