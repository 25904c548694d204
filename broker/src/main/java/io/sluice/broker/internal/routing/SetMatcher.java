package io.sluice.broker.internal.routing;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.event.MatchList;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.security.Users;
import io.sluice.broker.internal.store.SetName;
import io.sluice.core.internal.read.EventBatch;
import io.sluice.core.internal.syntax.TopicPattern;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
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
        long expiry = filter.expiresAtMillis();
        if (set != null && (expiry == 0 || expiry > clock.currentTimeMillis())) {
            if (set.matched.isEmpty()) {
                reached.add(set);
            }
            set.matched.add(filter);
        }
    }

    /** Adds the current event's matches to the batch. */
    void endEvent(MatchedBatch into) {
        if (reached.isEmpty()) {
            return;
        }
        EventBatch events = into.batch().events();
        for (IndexedSet set : reached) {
            // Or the counts of its matches would tell a set's owner of events that the owner may not read.
            if (users.named(set.name.owner()).mayRead(events, into.endOfEvents())) {
                set.matched.forEach(into::addMatch);
                addReaders(set, into);
            }
        }
        clear();
    }

    /** Returns the current event's matches in that set, or null, and forgets the others. */
    @Nullable
    MatchList endProbe(Probe probe) {
        MatchList found = null;
        for (IndexedSet set : reached) {
            found = set.name.equals(probe.set) && !probe.isFull() ? listOf(set.matched) : found;
        }
        clear();
        return found;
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
            list = list != null ? list : listOf(set.matched);
            into.addMatch(reader, list);
        }
    }

    private void clear() {
        for (IndexedSet set : reached) {
            if (set.matched.size() > KEPT_LIST_SIZE) {
                set.matched = new ArrayList<>();
            }
            set.matched.clear();
        }
        reached.clear();
    }

    private static MatchList listOf(List<SetFilter> filters) {
        if (filters.size() == 1) {
            return new MatchList(filters.get(0).entry, 1);
        }
        int size = 0;
        for (SetFilter filter : filters) {
            size = Math.addExact(size, filter.entry.length);
        }
        ByteBuffer entries = ByteBuffer.allocate(size);
        filters.forEach(filter -> entries.put(filter.entry));
        return new MatchList(entries.array(), filters.size());
    }
}
