package io.sluice.broker.internal.session;

import io.sluice.broker.internal.limits.InboundMemory;
import io.sluice.broker.internal.metrics.Meters;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.security.Authenticator;
import io.sluice.broker.internal.security.UserQuotas;

/** What every {@link Connection} is made with. Only constructors take this apart. */
public record ConnectionServices(
        SessionFactory sessions,
        InboundMemory inbound,
        Authenticator authenticator,
        UserQuotas userQuotas,
        SubjectRights subjects,
        Connections connections,
        Meters meters,
        Clock clock) {}
