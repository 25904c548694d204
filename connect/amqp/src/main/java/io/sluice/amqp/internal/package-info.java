/** AMQP 1.0, on protonj2. docs/amqp.md describes it. */
@NullMarked
package io.sluice.amqp.internal;

import org.jspecify.annotations.NullMarked;
