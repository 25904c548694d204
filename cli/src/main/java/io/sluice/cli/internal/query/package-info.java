/** Runs a statement over events that end: those of files, or of a part of a broker's history. */
@NullMarked
package io.sluice.cli.internal.query;

import org.jspecify.annotations.NullMarked;
