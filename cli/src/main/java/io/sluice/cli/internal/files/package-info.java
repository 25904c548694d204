/** Reads records and filters from files as people save them. Start at {@link Records} and {@link FiltersFile}. */
@NullMarked
package io.sluice.cli.internal.files;

import org.jspecify.annotations.NullMarked;
