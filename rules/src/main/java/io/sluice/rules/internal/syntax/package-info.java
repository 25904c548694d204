/** The rule language. {@link io.sluice.rules.internal.syntax.StatementParser} makes a checked statement of a text. */
@NullMarked
package io.sluice.rules.internal.syntax;

import org.jspecify.annotations.NullMarked;
