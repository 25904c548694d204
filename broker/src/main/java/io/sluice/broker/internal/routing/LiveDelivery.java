package io.sluice.broker.internal.routing;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.delivery.DeliveryBatch;
import io.sluice.broker.internal.event.Events;
import io.sluice.broker.internal.event.MatchList;
import io.sluice.broker.internal.event.OffsetAndFlags;
import io.sluice.broker.internal.metrics.Meters;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.security.User;
import io.sluice.core.internal.read.EventBatch;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** Puts matched events into the outboxes of ordinary subscribers, and counts them. */
final class LiveDelivery {
    private final Meters meters;
    private final Clock clock;

    LiveDelivery(Meters meters, Clock clock) {
        this.meters = meters;
        this.clock = clock;
    }

    /**
     * A full outbox takes its events all the same, and holds the publisher. The collector and the store's thread both
     * call this, one at a time.
     *
     * @param offsets the {@link OffsetAndFlags} of each event from the first; null if none is stored or withheld
     */
    synchronized void deliver(MatchedBatch matched, long @Nullable [] offsets) {
        PublishBatch batch = matched.batch();
        EventBatch events = batch.events();
        List<Subscriber> reached = new ArrayList<>();
        for (int event = matched.firstEvent(); event < matched.endOfEvents(); event++) {
            long offset = offsets == null ? OffsetAndFlags.NOT_STORED : offsets[event - matched.firstEvent()];
            int end = offset == OffsetAndFlags.WITHHELD ? 0 : matched.endOfMatches(event);
            String topic = null;
            for (int match = matched.firstMatch(event); match < end; match++) {
                if (!(matched.binding(match) instanceof LiveBinding binding)) {
                    if (matched.binding(match) instanceof SetFilter filter) {
                        filter.countMatch();
                    }
                    continue;
                }
                Subscriber subscriber = binding.subscriber;
                User user = subscriber.user();
                if (!user.isAdmin() && !binding.ownsTemporary()) {
                    topic = topic != null ? topic : events.topic(event);
                    if (!(batch.kind() == PublishBatch.Kind.SYSTEM ? user.mayReadSystem(topic) : user.mayRead(topic))) {
                        continue;
                    }
                }
                binding.matches++;
                if ((OffsetAndFlags.flags(offset) & binding.replayFlag) != 0) {
                    continue;
                }
                if (subscriber.filling == null) {
                    subscriber.filling = DeliveryBatch.live(events, batch.memory(), batch.readNanos);
                    subscriber.filling.reserve(Math.min(subscriber.lastEventCount, matched.endOfEvents() - event));
                    reached.add(subscriber);
                }
                MatchList matches = matched.matchList(match);
                subscriber.filling.add(
                        event, offset, binding.id, matches == null ? null : matches.with(binding.detail()));
            }
        }
        // Counted first, so that whoever hears of an event finds it in the metrics.
        if (batch.kind() != PublishBatch.Kind.SYSTEM) {
            count(
                    matched,
                    event -> offsets == null || offsets[event - matched.firstEvent()] != OffsetAndFlags.WITHHELD);
        }
        for (Subscriber subscriber : reached) {
            DeliveryBatch filled = requireNonNull(subscriber.filling);
            subscriber.lastEventCount = filled.count();
            subscriber.outbox.add(filled, matched.publisher);
            subscriber.filling = null;
        }
    }

    private void count(MatchedBatch matched, IntPredicate isPublished) {
        EventBatch events = matched.batch().events();
        int published = 0;
        int unmatched = 0;
        long matches = 0;
        long bytes = 0;
        for (int event = matched.firstEvent(); event < matched.endOfEvents(); event++) {
            if (isPublished.test(event)) {
                int found = matched.endOfMatches(event) - matched.firstMatch(event);
                published++;
                matches += found;
                unmatched += found == 0 ? 1 : 0;
                bytes += events.bodyLength(event);
            }
        }
        meters.published.add(published);
        meters.publishedBytes.add(bytes);
        meters.matches.add(matches);
        meters.unmatched.add(unmatched);
        meters.repairedBodies.add(matched.countRepaired(isPublished));
        meters.unreadableBodies.add(matched.countUnreadable(isPublished));
        meters.publishLatency.record(clock.nanoTime() - matched.batch().readNanos, published);
        meters.recent.offer(
                events,
                matched.firstEvent(),
                matched.endOfEvents(),
                event -> isPublished.test(event) && !Events.isTemporary(events, event));
    }
}
