/** What a command prints, and how it fails. */
@NullMarked
package io.sluice.cli.internal.io;

import org.jspecify.annotations.NullMarked;
