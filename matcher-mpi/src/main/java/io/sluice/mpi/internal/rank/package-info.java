/** What runs under {@code mpirun}. Every rank has one worker, and rank 0 also carries all traffic to and from the owner. */
@NullMarked
package io.sluice.mpi.internal.rank;

import org.jspecify.annotations.NullMarked;
