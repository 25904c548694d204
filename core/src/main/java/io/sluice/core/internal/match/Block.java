package io.sluice.core.internal.match;

import io.sluice.core.internal.read.FieldColumns;

/**
 * A job on its way through an engine.
 *
 * @param fields belongs to the reading worker, and holds only until the stages fused into that worker return. It is empty for
 *     a job with an {@link Allowance}, which the engine gives to a {@link BoundedMatcher}.
 */
public record Block(Job job, FieldColumns fields) {}
