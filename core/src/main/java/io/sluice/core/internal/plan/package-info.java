/** Compiles a filter to conjunctions of predicates that an index can hold. */
@NullMarked
package io.sluice.core.internal.plan;

import org.jspecify.annotations.NullMarked;
