/** The engine interface, and the one pipeline that feeds every engine. */
@NullMarked
package io.sluice.core.internal.match;

import org.jspecify.annotations.NullMarked;
