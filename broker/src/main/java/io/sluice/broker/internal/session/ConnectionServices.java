package io.sluice.broker.internal.session;

import io.sluice.broker.internal.limits.InboundMemory;
import io.sluice.broker.internal.metrics.Meters;

/** What every {@link Connection} is made with. Only its constructor takes this apart. */
public record ConnectionServices(SessionFactory sessions, InboundMemory inbound, Meters meters) {}
