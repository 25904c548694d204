/** MQTT 3.1.1 and 5. Numbers in brackets are the normative statements of the standard for version 5. */
@NullMarked
package io.sluice.broker.internal.protocol.mqtt;

import org.jspecify.annotations.NullMarked;
