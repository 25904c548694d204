package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.sets.FilterSets;
import io.sluice.broker.internal.store.QueueAttributes;
import io.sluice.broker.internal.store.QueueDefinition;
import io.sluice.broker.internal.store.QueueSettings;
import io.sluice.broker.internal.store.SetName;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.core.internal.syntax.TopicPattern;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Turns what a user asks of a queue into its definition, within that user's rights and the limits. For any thread. */
final class QueueSpecs {
    private final FilterSets sets;
    private final QueuePolicy policy;

    QueueSpecs(FilterSets sets, QueuePolicy policy) {
        this.sets = sets;
        this.policy = policy;
    }

    /** Throws {@link SluiceException} unless the user may have such a queue. {@code before} is null for a new one. */
    QueueDefinition definitionOf(User user, String name, QueueSpec spec, @Nullable QueueDefinition before) {
        QueueDefinition.Kind kind = spec.isExclusive() ? QueueDefinition.Kind.DURABLE : QueueDefinition.Kind.GROUP;
        if (before != null && before.kind() != kind) {
            throw new SluiceException(
                    Code.CONFLICT,
                    false,
                    "a queue cannot become exclusive or stop being so; delete it, and make it again");
        }
        if (spec.set() != null && !spec.filter().isBlank()) {
            throw badRequest("a queue takes a filter or a filter set, and not both");
        }
        try {
            TopicPattern unused = TopicPattern.parse(spec.topicPattern());
        } catch (IllegalArgumentException e) {
            throw new SluiceException(Code.BAD_TOPIC, false, String.valueOf(e.getMessage()));
        }
        user.checkSubscribe(spec.topicPattern());
        check(spec.settings());
        long backlog = spec.settings().maxBacklogBytes();
        if (backlog > policy.maxBacklogBytes()
                && !user.isAdmin()
                && (before == null || backlog > before.settings().maxBacklogBytes())) {
            throw user.forbidden(
                    "give a queue more than the broker's max-backlog of " + policy.maxBacklogBytes() + " bytes");
        }
        SetName kept = before == null ? null : before.set();
        SetName set = spec.set() == null
                ? null
                : kept != null && kept.name().equals(spec.set()) ? kept : sets.resolve(user, spec.set());
        return new QueueDefinition(
                        kind,
                        name,
                        spec.topicPattern(),
                        spec.filter(),
                        before == null ? user.name() : before.owner(),
                        before == null ? QueueAttributes.NONE : before.attributes(),
                        set,
                        spec.settings())
                .madeBy(before == null ? "" : before.maker());
    }

    private static void check(QueueSettings settings) {
        if (settings.maxBacklogBytes() < 0 || settings.maxTries() < 0) {
            throw badRequest("a queue's limits cannot be negative");
        }
        if (LongStream.of(
                        settings.expireMillis(),
                        settings.ackTimeoutMillis(),
                        settings.firstRetryMillis(),
                        settings.longestRetryMillis())
                .anyMatch(millis -> millis < 0 || millis > QueueAdmin.MAX_DURATION.toMillis())) {
            throw badRequest(
                    "a queue's times are at most " + QueueAdmin.MAX_DURATION.toDays() + " days, and not negative");
        }
        if (settings.longestRetryMillis() != 0 && settings.longestRetryMillis() < settings.firstRetryMillis()) {
            throw badRequest("the longest pause between retries is shorter than the first");
        }
    }

    private static SluiceException badRequest(String reason) {
        return new SluiceException(Code.BAD_REQUEST, false, reason);
    }
}
