/** The {@code mpi} engine: a farm of ranks, each with a CPU engine and threads of its own. */
@NullMarked
package io.sluice.mpi.internal.engine;

import org.jspecify.annotations.NullMarked;
