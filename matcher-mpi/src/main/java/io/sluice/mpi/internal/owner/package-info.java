/** The side of a farm that stays in the application, a plain JVM that never loads MPI and so outlives any rank. */
@NullMarked
package io.sluice.mpi.internal.owner;

import org.jspecify.annotations.NullMarked;
