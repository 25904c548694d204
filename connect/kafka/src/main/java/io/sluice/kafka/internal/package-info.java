/** The ends of bridges whose URL starts with {@code kafka://}. docs/bridges.md describes them. */
@NullMarked
package io.sluice.kafka.internal;

import org.jspecify.annotations.NullMarked;
