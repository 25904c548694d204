package io.sluice.core;

import io.sluice.core.internal.eval.Evaluator;
import io.sluice.core.internal.eval.EventScope;
import io.sluice.core.internal.syntax.Expr;
import io.sluice.core.internal.syntax.Parser;

/** One parsed filter, for testing events one at a time. Immutable and thread-safe. For many filters, use an index. */
public final class Filter {
    private final String text;
    private final Expr condition;

    private Filter(String text) {
        this.text = text;
        this.condition = Parser.parse(text);
    }

    /**
     * Parses a filter. An empty one matches everything.
     *
     * @throws FilterSyntaxException if the filter cannot be right
     */
    public static Filter parse(String text) {
        return new Filter(text);
    }

    /** Whether the filter is TRUE for the event. FALSE and UNKNOWN do not match. */
    public boolean matches(Event event) {
        return new Evaluator(new EventScope(event)).matches(condition);
    }

    /** The filter's text, as given. */
    @Override
    public String toString() {
        return text;
    }
}
