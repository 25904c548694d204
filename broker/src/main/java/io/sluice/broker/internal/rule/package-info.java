/** Live rules. Each reads a queue of its own on the store's thread, and commits its input, its state and its rows together. Start at {@link io.sluice.broker.internal.rule.LiveRule}. */
@NullMarked
package io.sluice.broker.internal.rule;

import org.jspecify.annotations.NullMarked;
