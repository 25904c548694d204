package io.sluice.broker.internal.delivery;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.access.User;
import io.sluice.broker.internal.meter.Meters;
import io.sluice.core.internal.match.MatchPipeline;
import io.sluice.core.internal.match.Matches;
import io.sluice.core.internal.match.Registration;
import io.sluice.core.internal.read.EventBatch;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** A slice of matches with the registrations that they stood for, so that it can be delivered after the pipeline has moved on. */
public final class Routing {
    public final EventBatch events;
    public final Matches matches;
    public final Registration[] targets;

    /** By match; null for one that is no {@link Subscriber}. */
    private final @Nullable Outbox[] outboxes;

    private final int[] ids;
    private final long readNanos;
    private final Meters meters;
    private boolean isAllLive = true;

    /** Only for a callback of the pipeline. */
    public Routing(EventBatch events, long readNanos, Matches matches, MatchPipeline pipeline, Meters meters) {
        meters.matchLatency.recordSince(readNanos, matches.endOfEvents() - matches.firstEvent());
        this.readNanos = readNanos;
        this.meters = meters;
        this.events = events;
        this.matches = matches;
        this.targets = new Registration[matches.size()];
        this.outboxes = new Outbox[matches.size()];
        this.ids = new int[matches.size()];
        // In a loop of their own, so that the cache misses on many subscribers overlap.
        for (int match = 0; match < targets.length; match++) {
            targets[match] = pipeline.registration(matches.id(match));
            if (targets[match] instanceof Subscriber subscriber) {
                outboxes[match] = subscriber.outbox;
                ids[match] = subscriber.id;
            } else {
                isAllLive = false;
            }
        }
    }

    /** Whether every match is a {@link Subscriber}'s. */
    public boolean isAllLive() {
        return isAllLive;
    }

    /**
     * Gives the events to their subscribers. A full outbox takes its parcel all the same, and holds the publisher. One
     * routing at a time may do this.
     *
     * @param marks by event from the slice's first; null if none is stored or withheld
     */
    public void deliver(Outbox.Source publisher, long @Nullable [] marks) {
        List<Outbox> reached = new ArrayList<>();
        for (int event = matches.firstEvent(); event < matches.endOfEvents(); event++) {
            long mark = marks == null ? Mark.NOT_STORED : marks[event - matches.firstEvent()];
            String topic = null;
            int end = mark == Mark.WITHHELD ? 0 : matches.endOfMatches(event);
            for (int match = matches.firstMatch(event); match < end; match++) {
                Outbox outbox = outboxes[match];
                if (outbox == null) {
                    continue;
                }
                Subscriber subscriber = (Subscriber) targets[match];
                User reader = outbox.reader();
                if (!reader.isAdmin()) {
                    topic = topic != null ? topic : events.topic(event);
                    if (!reader.mayRead(topic)) {
                        continue;
                    }
                }
                subscriber.matches++;
                if (mark != Mark.NOT_STORED && (Mark.flags(mark) & subscriber.replayFlag) != 0) {
                    continue;
                }
                if (outbox.filling == null) {
                    outbox.filling = new Parcel(events, readNanos);
                    reached.add(outbox);
                }
                outbox.filling.add(event, mark, ids[match]);
            }
        }
        // First, so that whoever hears of an event finds it counted.
        count(event -> marks == null || marks[event - matches.firstEvent()] != Mark.WITHHELD);
        for (Outbox outbox : reached) {
            outbox.add(requireNonNull(outbox.filling), publisher);
            outbox.filling = null;
        }
    }

    private void count(IntPredicate isPublished) {
        int published = 0;
        int unmatched = 0;
        int matched = 0;
        long bytes = 0;
        for (int event = matches.firstEvent(); event < matches.endOfEvents(); event++) {
            if (isPublished.test(event)) {
                int found = matches.endOfMatches(event) - matches.firstMatch(event);
                published++;
                matched += found;
                unmatched += found == 0 ? 1 : 0;
                bytes += events.bodyLength(event);
            }
        }
        meters.published.add(published);
        meters.publishedBytes.add(bytes);
        meters.matches.add(matched);
        meters.unmatched.add(unmatched);
        meters.publishLatency.recordSince(readNanos, published);
        meters.recent.offer(events, matches.firstEvent(), matches.endOfEvents(), isPublished);
    }
}
