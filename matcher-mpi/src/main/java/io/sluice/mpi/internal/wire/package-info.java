/** What passes between the process that owns a farm and its ranks. */
@NullMarked
package io.sluice.mpi.internal.wire;

import org.jspecify.annotations.NullMarked;
