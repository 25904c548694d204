package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.routing.BackgroundEvaluator;
import io.sluice.broker.internal.routing.CommitPath;
import io.sluice.broker.internal.routing.LiveBinding;
import io.sluice.broker.internal.routing.Subscriber;
import io.sluice.broker.internal.store.Database;
import io.sluice.broker.internal.store.LastValueIndex;
import io.sluice.broker.internal.store.MessageStore;
import io.sluice.broker.internal.store.Offsets;
import io.sluice.client.internal.Storage;
import io.sluice.client.internal.Wire;
import io.sluice.core.internal.syntax.Expr;
import io.sluice.core.internal.syntax.TopicPattern;
import java.util.List;

/** Makes the readers of stored events. For any thread. */
public final class StoreReaders {
    private final Database database;
    private final Offsets offsets;
    private final MessageStore messages;
    private final LastValueIndex lastValues;
    private final QueueRegistry registry;
    private final Retention retention;
    private final DeliveryScheduler scheduler;
    private final BackgroundEvaluator evaluator;
    private final CommitPath commitPath;

    public StoreReaders(
            Database database,
            Offsets offsets,
            MessageStore messages,
            LastValueIndex lastValues,
            QueueRegistry registry,
            Retention retention,
            DeliveryScheduler scheduler,
            BackgroundEvaluator evaluator,
            CommitPath commitPath) {
        this.database = database;
        this.offsets = offsets;
        this.messages = messages;
        this.lastValues = lastValues;
        this.registry = registry;
        this.retention = retention;
        this.scheduler = scheduler;
        this.evaluator = evaluator;
        this.commitPath = commitPath;
    }

    StoreReader replay(
            Subscriber subscriber,
            int id,
            String topicPattern,
            Expr filter,
            LiveBinding binding,
            Storage.Replay start) {
        List<String> names = retention.namesToReplay(topicPattern, start.flag() == Wire.LAST_VALUE);
        FilteredReader reader = reader(subscriber, id, TopicPattern.parse(topicPattern), filter);
        return new Replay(reader, scheduler, registry, messages, offsets, binding, start, names);
    }

    StoreReader retainedMessages(Subscriber subscriber, int id, String topicPattern, Expr filter) {
        TopicPattern pattern = TopicPattern.parse(topicPattern);
        FilteredReader reader = reader(subscriber, id, pattern, filter);
        return new RetainedMessages(reader, scheduler, database, retention, lastValues, offsets, pattern);
    }

    private FilteredReader reader(Subscriber subscriber, int id, TopicPattern pattern, Expr filter) {
        return new FilteredReader(messages, scheduler, evaluator, commitPath, subscriber, id, pattern, filter);
    }
}
