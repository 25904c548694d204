/** What a rule remembers: cells by key and an agenda by time, each a cache in front of a store. */
@NullMarked
package io.sluice.rules.internal.state;

import org.jspecify.annotations.NullMarked;
