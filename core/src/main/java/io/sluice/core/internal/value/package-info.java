/** The values that filters work on, and the rules that read text as a number, an instant or an address. */
@NullMarked
package io.sluice.core.internal.value;

import org.jspecify.annotations.NullMarked;
