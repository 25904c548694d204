package io.sluice.broker.internal.durable;

import io.sluice.broker.internal.delivery.Interest;
import io.sluice.broker.internal.delivery.Profile;
import io.sluice.core.internal.plan.Plan;
import org.jspecify.annotations.Nullable;

/** A filter in the pipeline that leads to a backlog. It counts only between the keeper's taking it and its being replaced. */
public final class Route extends Interest {
    @Nullable
    Backlog backlog;

    public Route(Plan plan) {
        super(plan);
    }

    @Override
    public @Nullable Profile profile() {
        Backlog target = target();
        return target == null ? null : target.profile();
    }

    @Nullable
    Backlog target() {
        Backlog led = backlog;
        return led != null && equals(led.route) ? led : null;
    }
}
