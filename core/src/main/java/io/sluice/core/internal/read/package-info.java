/** Reads the fields that filters name out of batches of events, into columns. */
@NullMarked
package io.sluice.core.internal.read;

import org.jspecify.annotations.NullMarked;
