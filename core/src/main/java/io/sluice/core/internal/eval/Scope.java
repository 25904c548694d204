package io.sluice.core.internal.eval;

import io.sluice.core.internal.syntax.FieldPath;
import io.sluice.core.internal.value.Value;

/** Where the evaluator finds an event's values. */
@FunctionalInterface
public interface Scope {
    /** What a path finds in the event. It is never asked for a path relative to an element. */
    Value resolve(FieldPath path);
}
