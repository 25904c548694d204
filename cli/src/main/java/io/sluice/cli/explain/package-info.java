/** Says in words why a filter matched or did not, and how it is indexed. */
@NullMarked
package io.sluice.cli.explain;

import org.jspecify.annotations.NullMarked;
