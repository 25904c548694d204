package io.sluice.broker.internal.server;

import io.netty.handler.ssl.SslContext;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * How one port takes connections.
 *
 * @param protocols the names of those that it speaks
 * @param tls null for plain text only
 */
public record Port(
        int number, Set<String> protocols, @Nullable SslContext tls, boolean allowsPlain) {}
