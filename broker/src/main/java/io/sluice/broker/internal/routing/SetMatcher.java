package io.sluice.broker.internal.routing;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.event.Events;
import io.sluice.broker.internal.event.MatchList;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.security.Users;
import io.sluice.broker.internal.store.SetName;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.core.internal.read.EventBatch;
import io.sluice.core.internal.syntax.TopicPattern;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Turns an event's matches in filter sets into one match for each of those sets' readers. A reader costs nothing until
 * its set is matched. Only the pipeline's collector uses it.
 */
public final class SetMatcher {
    /** A longer list is not kept for the next event. */
    private static final int KEPT_LIST_SIZE = 256;

    private final Users users;
    private final Clock clock;
    private final Map<SetName, Set<Binding>> readers = new HashMap<>();
    private final List<IndexedSet> reached = new ArrayList<>();

    public SetMatcher(Users users, Clock clock) {
        this.users = users;
        this.clock = clock;
    }

    /** Does nothing for a binding that reads no set. */
    void addReader(Binding binding) {
        SetFeed feed = binding.feed();
        if (feed != null) {
            readers.computeIfAbsent(feed.set(), unused -> new LinkedHashSet<>()).add(binding);
        }
    }

    void removeReader(Binding binding) {
        SetFeed feed = binding.feed();
        if (feed != null) {
            readers.computeIfPresent(feed.set(), (unused, own) -> own.remove(binding) && own.isEmpty() ? null : own);
        }
    }

    /** Notes a match of the current event. */
    void add(SetFilter filter) {
        IndexedSet set = filter.set;
        if (set != null && !filter.hasExpired(clock)) {
            if (set.matched.isEmpty()) {
                reached.add(set);
            }
            set.matched.add(filter);
            set.matchedBytes += filter.entryLength();
        }
    }

    /** Adds the current event's matches to the batch. If a reader's list would be too long, adds none and says so. */
    @Nullable
    SluiceException endEvent(MatchedBatch into) {
        if (reached.isEmpty()) {
            return null;
        }
        EventBatch events = into.batch().events();
        // Or the counts of its matches would tell a set's owner of events that the owner may not read.
        Predicate<IndexedSet> counts =
                set -> Events.isReadableBy(users.named(set.name.owner()), events, into.endOfEvents());
        for (IndexedSet set : reached) {
            if (set.matchedBytes > MatchList.MAX_BYTES && counts.test(set) && readers.containsKey(set.name)) {
                clear();
                return tooLong();
            }
        }
        for (IndexedSet set : reached) {
            if (counts.test(set)) {
                set.matched.forEach(into::addMatch);
                addReaders(set, into);
            }
        }
        clear();
        return null;
    }

    /** Gives the probe the current event's matches in its set, and forgets the others. */
    void endProbe(Probe probe, int event) {
        IndexedSet found = null;
        for (IndexedSet set : reached) {
            found = set.name.equals(probe.set) && !probe.isFull() ? set : found;
        }
        if (found != null && found.matchedBytes > MatchList.MAX_BYTES) {
            probe.answer(event, null, tooLong());
        } else {
            probe.answer(event, found == null ? null : listOf(found), null);
        }
        clear();
    }

    private void addReaders(IndexedSet set, MatchedBatch into) {
        MatchList list = null;
        String topic = null;
        for (Binding reader : readers.getOrDefault(set.name, Set.of())) {
            TopicPattern pattern = requireNonNull(reader.feed()).pattern();
            if (!pattern.equals(TopicPattern.ALL)) {
                topic = topic != null ? topic : into.batch().events().topic(into.endOfEvents());
                if (!pattern.matches(topic)) {
                    continue;
                }
            }
            list = list != null ? list : listOf(set);
            into.addMatch(reader, list);
        }
    }

    private void clear() {
        for (IndexedSet set : reached) {
            if (set.matched.size() > KEPT_LIST_SIZE) {
                set.matched = new ArrayList<>();
            }
            set.matched.clear();
            set.matchedBytes = 0;
        }
        reached.clear();
    }

    private static SluiceException tooLong() {
        return new SluiceException(
                Code.TOO_LARGE,
                false,
                "the ids and payloads that the event matches in a filter set take more than the limit of "
                        + MatchList.MAX_BYTES + " bytes");
    }

    private static MatchList listOf(IndexedSet set) {
        byte[] entries = new byte[(int) set.matchedBytes];
        int at = 0;
        for (SetFilter filter : set.matched) {
            at = filter.copyEntryTo(entries, at);
        }
        return new MatchList(entries, set.matched.size());
    }
}
