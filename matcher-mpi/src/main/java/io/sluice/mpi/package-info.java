/** Runs the farms of {@code io.sluice.stream} on Open MPI ranks; start at {@link io.sluice.mpi.Ranks}. */
@NullMarked
package io.sluice.mpi;

import org.jspecify.annotations.NullMarked;
