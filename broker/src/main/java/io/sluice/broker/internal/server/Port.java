package io.sluice.broker.internal.server;

import java.util.Set;

/**
 * How one port takes connections.
 *
 * @param protocols the names of those that it speaks
 * @param allowsPlain whether it takes plain text even though the broker has TLS
 */
public record Port(int number, Set<String> protocols, boolean allowsPlain) {}
