/** Runs statements with windows, aggregates and sequences over events, with no broker. Start at {@link io.sluice.rules.Rule}. */
@NullMarked
package io.sluice.rules;

import org.jspecify.annotations.NullMarked;
