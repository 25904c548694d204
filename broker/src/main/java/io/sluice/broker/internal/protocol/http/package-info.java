/** HTTP: publishing, Server-Sent Events, and the way into WebSocket. */
@NullMarked
package io.sluice.broker.internal.protocol.http;

import org.jspecify.annotations.NullMarked;
