/** Asks a running broker about itself over HTTP, and lays out the answers for people. */
@NullMarked
package io.sluice.cli.internal.report;

import org.jspecify.annotations.NullMarked;
