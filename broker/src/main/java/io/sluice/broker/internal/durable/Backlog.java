package io.sluice.broker.internal.durable;

import io.sluice.broker.internal.delivery.KeyField;
import io.sluice.broker.internal.delivery.Profile;
import io.sluice.broker.internal.store.Definition;
import io.sluice.broker.internal.store.Log;
import io.sluice.core.internal.match.Job;
import io.sluice.core.internal.plan.Plan;
import org.jspecify.annotations.Nullable;

/** A log, with what the running broker has attached to it. */
final class Backlog extends Log {
    /** The filter in effect. Null for a log that takes no events from the pipeline. */
    @Nullable
    Route route;

    /** Null while nobody is subscribed. */
    @Nullable
    Dispatch dispatch;

    /** As the watermark, which cannot be raised while the store cannot be written. */
    long sentUpTo;

    /** Since the broker started. */
    long matches;

    /** Set for last values. */
    @Nullable
    KeyField keyField;

    Backlog(long id, Definition definition) {
        super(id, definition);
    }

    Definition.Kind kind() {
        return definition().kind();
    }

    void follow(Route next) {
        route = next;
        next.backlog = this;
    }

    /** Makes the route of its own definition, for a backlog that no request has brought one. */
    Route addRouteTo(Job.Changes changes, String filter) {
        Plan plan = Plan.compile(definition().topicPattern(), filter);
        Route next = new Route(plan);
        follow(next);
        changes.add(next, plan);
        return next;
    }

    /** For any thread. Null once it is deleted. */
    @Nullable
    Profile profile() {
        Definition now = definition();
        Dispatch lending = dispatch;
        Profile.Kind kind = switch (now.kind()) {
            case DURABLE -> Profile.Kind.DURABLE;
            case GROUP -> Profile.Kind.GROUP;
            case HISTORY -> Profile.Kind.HISTORY;
            case LAST_VALUES -> Profile.Kind.LAST_VALUES;
            case DELETED -> null;
        };
        return kind == null
                ? null
                : new Profile(
                        kind,
                        now.name(),
                        now.owner(),
                        "",
                        now.topicPattern(),
                        kind == Profile.Kind.LAST_VALUES ? "" : now.filter(),
                        matches,
                        lending == null ? 0 : lending.memberCount(),
                        count(),
                        bytes());
    }

    @Override
    public String toString() {
        return switch (kind()) {
            case GROUP -> "the group '" + definition().name() + "'";
            case LAST_VALUES -> "the last values of " + definition().topicPattern();
            default -> "the durable subscription '" + definition().name() + "'";
        };
    }
}
