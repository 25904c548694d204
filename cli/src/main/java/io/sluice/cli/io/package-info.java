/** What the commands read and write: records, filters files, results and messages. */
@NullMarked
package io.sluice.cli.io;

import org.jspecify.annotations.NullMarked;
