package io.sluice.broker.internal.session;

import io.sluice.broker.internal.event.MatchList;
import io.sluice.broker.internal.queue.QueueOptions;
import io.sluice.broker.internal.queue.ReplayEnd;
import io.sluice.broker.internal.routing.CompileTask;
import io.sluice.broker.internal.routing.SetFeed;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.Storage;
import org.jspecify.annotations.Nullable;

/**
 * What a subscription asks for.
 *
 * @param id the connection's own name for it
 * @param storage null for an ordinary subscription
 * @param queueOptions count only for a durable subscription or a group
 * @param wantsRetainedMessages whether the retained messages follow its confirmation
 * @param addedTest a condition that a protocol adds to the client's filter, or null
 * @param set the filter set that it reads, or null. With one, the client must have written no filter, and {@code filter} is not used.
 * @param detail how much it is told of the filters that an event matched in a set
 * @param end where a replay stops, or null
 */
public record SubscriptionSpec(
        int id,
        String topicPattern,
        String filter,
        @Nullable Storage storage,
        QueueOptions queueOptions,
        boolean wantsRetainedMessages,
        @Nullable String addedTest,
        @Nullable String set,
        MatchList.Detail detail,
        @Nullable ReplayEnd end,
        View view) {
    public SubscriptionSpec(
            int id,
            String topicPattern,
            String filter,
            @Nullable Storage storage,
            QueueOptions queueOptions,
            boolean wantsRetainedMessages,
            @Nullable String addedTest) {
        this(
                id,
                topicPattern,
                filter,
                storage,
                queueOptions,
                wantsRetainedMessages,
                addedTest,
                null,
                MatchList.Detail.NONE,
                null,
                View.WHOLE);
    }

    public SubscriptionSpec(
            int id,
            String topicPattern,
            String filter,
            @Nullable Storage storage,
            QueueOptions queueOptions,
            boolean wantsRetainedMessages) {
        this(id, topicPattern, filter, storage, queueOptions, wantsRetainedMessages, null);
    }

    public SubscriptionSpec(int id, String topicPattern, String filter, @Nullable Storage storage) {
        this(id, topicPattern, filter, storage, QueueOptions.DEFAULT, false);
    }

    /** The same subscription through a filter set. Each event comes with its match list. */
    public SubscriptionSpec withSet(String name, boolean wantsPayloads) {
        return new SubscriptionSpec(
                id,
                topicPattern,
                filter,
                storage,
                queueOptions,
                wantsRetainedMessages,
                addedTest,
                name,
                wantsPayloads ? MatchList.Detail.PAYLOADS : MatchList.Detail.IDS,
                end,
                view);
    }

    /** The same replay, which stops there. */
    public SubscriptionSpec until(ReplayEnd last) {
        return new SubscriptionSpec(
                id,
                topicPattern,
                filter,
                storage,
                queueOptions,
                wantsRetainedMessages,
                addedTest,
                set,
                detail,
                last,
                view);
    }

    public SubscriptionSpec with(View other) {
        return new SubscriptionSpec(
                id,
                topicPattern,
                filter,
                storage,
                queueOptions,
                wantsRetainedMessages,
                addedTest,
                set,
                detail,
                end,
                other);
    }

    /** Throws {@link SluiceException} if its parts do not go together. */
    void check() {
        if (set != null && !filter.isBlank()) {
            throw new SluiceException(
                    Code.BAD_REQUEST, false, "a subscription takes a filter or a filter set, and not both");
        }
        if (end != null && !(storage instanceof Storage.Replay)) {
            throw new SluiceException(Code.BAD_REQUEST, false, "only a replay can have an end; say where it starts");
        }
    }

    CompileTask toCompileTask() {
        return new CompileTask(
                        topicPattern,
                        set != null ? SetFeed.FILTER : filter,
                        set != null ? null : addedTest,
                        wantsRetainedMessages || storage instanceof Storage.Replay,
                        storage instanceof Storage.Queue wanted && wanted.isGroup())
                .withWarnings(CompileTask.Warnings.LOGGED)
                .forOwner();
    }
}
