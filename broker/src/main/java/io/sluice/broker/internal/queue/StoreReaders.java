package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.event.MatchList;
import io.sluice.broker.internal.routing.LiveBinding;
import io.sluice.broker.internal.routing.Subscriber;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.store.Database;
import io.sluice.broker.internal.store.LastValueIndex;
import io.sluice.broker.internal.store.MessageStore;
import io.sluice.broker.internal.store.Offsets;
import io.sluice.broker.internal.store.SetName;
import io.sluice.client.internal.Storage;
import io.sluice.client.internal.Wire;
import io.sluice.core.internal.syntax.Expr;
import io.sluice.core.internal.syntax.TopicPattern;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Makes the readers of stored events. For any thread. */
public final class StoreReaders {
    /**
     * A subscription that reads stored events.
     *
     * @param filter is not used if there is a set
     */
    public record Target(
            Subscriber subscriber,
            int id,
            String topicPattern,
            Expr filter,
            @Nullable SetName set,
            MatchList.Detail detail) {}

    private final Database database;
    private final Offsets offsets;
    private final MessageStore messages;
    private final LastValueIndex lastValues;
    private final QueueRegistry registry;
    private final Retention retention;
    private final DeliveryScheduler scheduler;
    private final Selectors selectors;
    private final Clock clock;

    public StoreReaders(
            Database database,
            Offsets offsets,
            MessageStore messages,
            LastValueIndex lastValues,
            QueueRegistry registry,
            Retention retention,
            DeliveryScheduler scheduler,
            Selectors selectors,
            Clock clock) {
        this.database = database;
        this.offsets = offsets;
        this.messages = messages;
        this.lastValues = lastValues;
        this.registry = registry;
        this.retention = retention;
        this.scheduler = scheduler;
        this.selectors = selectors;
        this.clock = clock;
    }

    StoreReader replay(Target target, @Nullable LiveBinding binding, Storage.Replay start, @Nullable ReplayEnd end) {
        List<String> names = retention.namesToReplay(target.topicPattern(), start.flag() == Wire.LAST_VALUE);
        return new Replay(reader(target), scheduler, registry, messages, offsets, clock, binding, start, end, names);
    }

    StoreReader retainedMessages(Target target) {
        return new RetainedMessages(
                reader(target),
                scheduler,
                database,
                retention,
                lastValues,
                offsets,
                TopicPattern.parse(target.topicPattern()));
    }

    private FilteredReader reader(Target target) {
        Selector selector =
                selectors.of(target.subscriber()::user, target.topicPattern(), target.filter(), target.set());
        return new FilteredReader(scheduler, target.subscriber(), target.id(), selector, target.detail());
    }
}
