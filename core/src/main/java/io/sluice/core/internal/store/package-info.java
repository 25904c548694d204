/** What the engines share: filters packed into rows of ints, and predicate evaluation, which finds the terms an event satisfies. */
@NullMarked
package io.sluice.core.internal.store;

import org.jspecify.annotations.NullMarked;
