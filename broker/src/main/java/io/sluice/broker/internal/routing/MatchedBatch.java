package io.sluice.broker.internal.routing;

import static java.util.Objects.requireNonNullElseGet;

import io.sluice.broker.internal.delivery.Outbox;
import io.sluice.broker.internal.event.MatchList;
import io.sluice.client.SluiceException;
import io.sluice.core.internal.match.Matches;
import io.sluice.core.internal.util.Ints;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** Consecutive events of a {@link PublishBatch}, each with the bindings that it matched. Events keep their numbers in that batch. */
public final class MatchedBatch {
    /** For more queues than this, an event's references are written through the fan-out journal. */
    public static final int MAX_DIRECT_QUEUES = 64;

    private static final MatchList[] NO_LISTS = {};
    private static final int BYTES_PER_STORE_COST = 512;
    private static final int JOURNALLED_PER_STORE_COST = 2;
    private static final int LIVE_MATCHES_PER_STORE_COST = 4;

    // An atomic batch's memory: for a match and its delivery, and for a stored event's writes.
    private static final int BYTES_PER_MATCH = 12;
    private static final int BYTES_PER_STORED_EVENT = 256;

    final PublishQueue publisher;

    /** What it holds of the memory for atomic batches. */
    long reservedBytes;

    private final PublishBatch batch;
    private final int first;
    private final long version;
    private final Ints ends;
    private Binding[] bindings;

    /** By match. It is empty until a reader of a filter set is matched. */
    private @Nullable MatchList[] matchLists = NO_LISTS;

    private long matchListBytes;
    private int size;
    private Map<Integer, SluiceException> refusals = Map.of();
    private @Nullable SluiceException refusalOfAll;
    // By event from the first. Each is null until it has a member.
    private @Nullable BitSet repairedBodies;
    private @Nullable BitSet unreadableBodies;
    private @Nullable BitSet writers;

    private int queueMatchesOfEvent;
    private int storedEvents;
    private long writes;
    private long liveMatches;

    MatchedBatch(PublishBatch batch, PublishQueue publisher, int first, long version, Matches expected) {
        this.batch = batch;
        this.publisher = publisher;
        this.first = first;
        this.version = version;
        this.ends = new Ints(expected.endOfEvents() - expected.firstEvent());
        this.bindings = new Binding[expected.size()];
    }

    public PublishBatch batch() {
        return batch;
    }

    /** Holding it keeps the publisher's later events back. */
    public Outbox.Publisher publisher() {
        return publisher;
    }

    public int firstEvent() {
        return first;
    }

    public int endOfEvents() {
        return first + ends.size;
    }

    public int firstMatch(int event) {
        return event == first ? 0 : endOfMatches(event - 1);
    }

    public int endOfMatches(int event) {
        return ends.items[event - first];
    }

    public Binding binding(int match) {
        return bindings[match];
    }

    /** For a match of a filter set's reader, the set's filters that matched. Otherwise null. */
    public @Nullable MatchList matchList(int match) {
        return match < matchLists.length ? matchLists[match] : null;
    }

    /** The size of all its match lists, counted once for each reader. */
    public long matchListBytes() {
        return matchListBytes;
    }

    /** The number of changes that the router had seen when the first of these events was matched. */
    public long version() {
        return version;
    }

    /** Why the event could not be matched, or null. */
    public @Nullable SluiceException refusal(int event) {
        return refusalOfAll != null || refusals.isEmpty() ? refusalOfAll : refusals.get(event);
    }

    /** False if the event is certain to write nothing, and only passes through the store to keep its order. */
    public boolean mayWrite(int event) {
        return writers != null && writers.get(event - first);
    }

    int size() {
        return size;
    }

    boolean endsBatch() {
        return endOfEvents() == batch.events().size();
    }

    /** Whether the store has a part in it: a queue wants an event, or a refusal must be remembered. */
    boolean needsStore() {
        return storedEvents > 0 || refusalOfAll != null || !refusals.isEmpty() || batch.alwaysNeedsStore();
    }

    /** What it would cost the store's thread, in the units of {@link CommitPath}. */
    int storeCost() {
        return (int)
                Math.min(Integer.MAX_VALUE, 1 + ends.size / 8 + writes + liveMatches / LIVE_MATCHES_PER_STORE_COST);
    }

    long memoryBytes() {
        return matchListBytes + (long) BYTES_PER_MATCH * size + (long) BYTES_PER_STORED_EVENT * storedEvents;
    }

    /** How many of the events that pass the test were read as nearly JSON. */
    long countRepaired(IntPredicate test) {
        return count(repairedBodies, test);
    }

    /** How many of the events that pass the test had a body that filters wanted, and could not read. */
    long countUnreadable(IntPredicate test) {
        return count(unreadableBodies, test);
    }

    private long count(@Nullable BitSet events, IntPredicate test) {
        return events == null
                ? 0
                : events.stream()
                        .map(i -> first + i)
                        .filter(event -> event < endOfEvents() && test.test(event))
                        .count();
    }

    /** Notes that the event that is ended next has a body that is not strict JSON. */
    void noteFlawedBody(boolean isRepaired) {
        if (isRepaired) {
            repairedBodies = requireNonNullElseGet(repairedBodies, BitSet::new);
            repairedBodies.set(ends.size);
        } else {
            unreadableBodies = requireNonNullElseGet(unreadableBodies, BitSet::new);
            unreadableBodies.set(ends.size);
        }
    }

    /** Adds a match to the event that is ended next. */
    void addMatch(Binding binding) {
        if (size == bindings.length) {
            bindings = Arrays.copyOf(bindings, size + size / 2 + 16);
        }
        bindings[size++] = binding;
        if (binding instanceof LiveBinding || binding instanceof SetFilter) {
            liveMatches++;
        } else {
            queueMatchesOfEvent++;
        }
    }

    /** As {@link #addMatch(Binding)}, for the reader of a filter set. */
    void addMatch(Binding reader, MatchList list) {
        addMatch(reader);
        matchLists = size <= matchLists.length ? matchLists : Arrays.copyOf(matchLists, bindings.length);
        matchLists[size - 1] = list;
        matchListBytes += list.bytes();
        writes += reader instanceof LiveBinding ? 0 : list.bytes() / BYTES_PER_STORE_COST;
    }

    void endEvent() {
        int queues = queueMatchesOfEvent;
        if (queues > 0 || batch.writesAnyway(endOfEvents())) {
            writers = requireNonNullElseGet(writers, BitSet::new);
            writers.set(ends.size);
            storedEvents++;
            writes += 1 + batch.events().bodyLength(endOfEvents()) / BYTES_PER_STORE_COST;
            writes += queues <= MAX_DIRECT_QUEUES ? queues : queues / JOURNALLED_PER_STORE_COST;
        }
        queueMatchesOfEvent = 0;
        ends.add(size);
    }

    /** Ends an event that is refused, and forgets the matches that it has been given. */
    void refuseEvent(SluiceException cause) {
        size = firstMatch(endOfEvents());
        queueMatchesOfEvent = 0;
        refusals = refusals.isEmpty() ? new HashMap<>() : refusals;
        refusals.put(endOfEvents(), cause);
        ends.add(size);
    }

    /** Forgets all matches, and covers the rest of the batch with one refusal. */
    void refuseAll(SluiceException cause) {
        refusalOfAll = cause;
        bindings = new Binding[0];
        matchLists = NO_LISTS;
        matchListBytes = 0;
        size = 0;
        storedEvents = 0;
        writes = 0;
        liveMatches = 0;
        ends.size = batch.events().size() - first;
        ends.items = new int[ends.size];
    }
}
