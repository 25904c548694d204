/** Runs a statement. An {@link io.sluice.rules.internal.run.InputReader} takes from each event what the statement needs, on any thread. A {@link io.sluice.rules.internal.run.Run} puts those inputs in time order, and gives them to the operator of the statement's clause. */
@NullMarked
package io.sluice.rules.internal.run;

import org.jspecify.annotations.NullMarked;
