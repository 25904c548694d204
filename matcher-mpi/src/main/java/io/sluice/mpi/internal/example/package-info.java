/** A farm on ranks that has nothing to do with publish/subscribe. */
@NullMarked
package io.sluice.mpi.internal.example;

import org.jspecify.annotations.NullMarked;
