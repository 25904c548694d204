/** Answers questions about a running broker, on threads of its own and without stopping it. Start at {@link Inspector}. */
@NullMarked
package io.sluice.broker.internal.admin;

import org.jspecify.annotations.NullMarked;
