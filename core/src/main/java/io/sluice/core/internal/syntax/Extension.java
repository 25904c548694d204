package io.sluice.core.internal.syntax;

import org.jspecify.annotations.Nullable;

/** What a larger language adds to the expressions of filters. Its methods may throw the lexer's errors. */
public interface Extension {
    /** Parses what stands between the parentheses of one of its own functions. Null, with nothing taken, for any other. */
    @Nullable
    Expr call(Token name);

    /** What a path stands for. A name with a {@code $} that filters do not know comes as a {@link FieldPath.Root#VARIABLE}. */
    Expr path(FieldPath path, Token first);

    /** Whether an AT or a NOT, with the token after it, ends the expression. */
    boolean startsClause(Token first, Token second);
}
