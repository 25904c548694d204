package io.sluice.broker.internal.simulation;

import static io.sluice.broker.internal.simulation.Violation.require;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.broker.internal.delivery.Delivery;
import io.sluice.broker.internal.event.MatchList;
import io.sluice.broker.internal.store.MutationBatch;
import io.sluice.broker.internal.store.StoredFilter;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * The model of the filter sets. Each change on disk must be made of whole requests, and each match list must be that of
 * one version of its set, which may have been in effect when the event was matched.
 */
final class SetModel {
    /** A request to change a set. A set is its filters by id, or null while it does not exist. */
    static final class Request {
        private final String set;
        private final String description;
        private final UnaryOperator<Map<String, StoredFilter>> effect;

        /** The first write that may have held it, or 0. */
        private int write;

        private boolean isCertainlyWritten;

        Request(String set, String description, UnaryOperator<Map<String, StoredFilter>> effect) {
            this.set = set;
            this.description = description;
            this.effect = effect;
        }

        @Override
        public String toString() {
            return description + " in '" + set + "'";
        }
    }

    private static final class Version {
        final Map<String, StoredFilter> filters;
        final int write;

        /** The moment from which a later one is certain to be in effect. */
        long supersededAt = Long.MAX_VALUE;

        Version(Map<String, StoredFilter> filters, int write) {
            this.filters = filters;
            this.write = write;
        }
    }

    /** Requests in some order, and the set after each. */
    private record Order(List<Request> requests, List<Map<String, StoredFilter>> states) {}

    private final SimulatedStore store;
    private final SimulatedClock clock;
    private final Trace trace;
    private final List<Request> unanswered = new ArrayList<>();

    /** By set, oldest first. The last is what the store has. */
    private final Map<String, List<Version>> versions = new TreeMap<>();

    /** The loads that have begun in this run of the broker, and have not ended. */
    int openLoads;

    SetModel(List<String> names, SimulatedStore store, SimulatedClock clock, Trace trace) {
        this.store = store;
        this.clock = clock;
        this.trace = trace;
        names.forEach(name -> versions.put(name, new ArrayList<>(List.of(new Version(null, 0)))));
    }

    /** The payloads by id, as a subscriber is shown them. */
    static Map<String, String> shownIn(Delivery delivery) {
        if (delivery.matches() == null) {
            return null;
        }
        Map<String, String> shown = new TreeMap<>();
        for (MatchList.Cursor at = delivery.matches().cursor(); at.next(); ) {
            String id = UTF_8.decode(at.id()).toString();
            require(shown.put(id, UTF_8.decode(at.payload()).toString()) == null, "a match list has %s twice", id);
        }
        return shown;
    }

    static Map<String, String> withoutPayloads(Map<String, String> matches) {
        Map<String, String> ids = new TreeMap<>(matches);
        ids.replaceAll((id, payload) -> "");
        return ids;
    }

    int unanswered() {
        return unanswered.size();
    }

    /** Null if the store has no such set. */
    Map<String, StoredFilter> stored(String set) {
        List<Version> all = versions.get(set);
        return all.get(all.size() - 1).filters;
    }

    void onAsked(Request request) {
        trace.log("the operator asks to %s", request);
        unanswered.add(request);
    }

    /** The refusal is null if the request is confirmed. */
    void onAnswer(Request request, SluiceException refusal) {
        trace.log("%s is answered, refusal %s", request, refusal);
        unanswered.remove(request);
        if (refusal != null) {
            // A filter that has expired by the time of the answer is deleted, and said not to be there.
            require(
                    !request.isCertainlyWritten || refusal.code() == Code.NOT_FOUND,
                    "%s is refused, and is in the store",
                    request);
            return;
        }
        require(request.write != 0, "%s is confirmed, and is not in the store", request);
        require(request.write <= store.syncedWrites(), "%s is confirmed before it is synced", request);
        supersede(request.set, request.write);
    }

    void onWrite(MutationBatch batch) {
        if (batch.mutations().stream().anyMatch(SetModel::concernsSets)) {
            versions.keySet().forEach(this::explainChange);
        }
    }

    void onRolledBack() {
        versions.forEach((set, all) -> all.add(new Version(read(set), store.writes())));
    }

    void onStarted() {
        unanswered.clear();
        openLoads = 0;
        versions.forEach((set, all) -> {
            Map<String, StoredFilter> loaded = stored(set);
            supersede(set, Integer.MAX_VALUE);
            all.add(new Version(loaded, store.writes()));
        });
    }

    boolean mayHaveBeenAbsent(String set, long since) {
        return since(set, since).anyMatch(version -> version.filters == null);
    }

    /** Whether the event matches, whenever since that moment it was matched. */
    boolean mustMatch(String set, Content content, long since) {
        return since(set, since)
                .allMatch(version ->
                        !matches(version, content, clock.highestWallMillis()).isEmpty());
    }

    void checkMatches(String set, SentEvent event, long since, Map<String, String> found, boolean showsPayloads) {
        require(found != null && !found.isEmpty(), "%s comes through '%s' with no matches", event, set);
        long earliest = clock.lowestWallMillisSince(since);
        boolean isRight = since(set, since).anyMatch(version -> {
            Map<String, String> most = matches(version, event.content, earliest);
            return (showsPayloads ? most : withoutPayloads(most)).entrySet().containsAll(found.entrySet())
                    && found.keySet()
                            .containsAll(matches(version, event.content, clock.highestWallMillis())
                                    .keySet());
        });
        require(isRight, "%s has the matches %s, which '%s' gave it at no time", event, found, set);
    }

    void checkAtRest() {
        require(unanswered.isEmpty(), "%s is never answered", unanswered);
        Set<Long> layers = new HashSet<>();
        for (byte[] value : store.entriesOf('G').values()) {
            DiskFormat.SetRecord set = DiskFormat.set(value);
            require(set.layers().size() == 1, "the layers of '%s' are not folded", set.name());
            layers.addAll(set.layers());
            for (StoredFilter filter : stored(set.name()).values()) {
                require(!filter.hasExpired(clock.currentTimeMillis()), "%s has expired, and is not deleted", filter);
            }
        }
        long others = store.entriesOf('I').keySet().stream()
                .map(key -> DiskFormat.number(key, 0))
                .filter(layer -> !layers.contains(layer))
                .distinct()
                .count();
        require(others <= openLoads, "the filters of a load that came to nothing are still stored");
    }

    private void explainChange(String set) {
        Map<String, StoredFilter> before = stored(set);
        Map<String, StoredFilter> after = read(set);
        List<Request> asked =
                unanswered.stream().filter(request -> request.set.equals(set)).toList();
        List<Order> orders = new ArrayList<>();
        findOrders(new Order(List.of(), List.of()), before, after, asked, orders);
        require(!orders.isEmpty(), "'%s' goes from %s to %s, and no whole request asked for that", set, before, after);
        trace.reachIf(
                orders.stream().allMatch(order -> order.requests().size() > 1), Coverage.SET_CHANGES_IN_ONE_COMMIT);
        trace.reachIf(asked.isEmpty() && !Objects.equals(before, after), Coverage.FILTER_EXPIRED);
        for (Request request : asked) {
            Predicate<Order> hasIt = order -> order.requests().contains(request);
            request.write = request.write == 0 && orders.stream().anyMatch(hasIt) ? store.writes() : request.write;
            request.isCertainlyWritten |= orders.stream().allMatch(hasIt);
        }
        // The requests of one commit take effect one after the other.
        Set<Map<String, StoredFilter>> between = new LinkedHashSet<>();
        orders.forEach(order -> between.addAll(order.states()));
        between.remove(after);
        between.forEach(state -> versions.get(set).add(new Version(state, store.writes())));
        versions.get(set).add(new Version(after, store.writes()));
    }

    private void findOrders(
            Order sofar,
            Map<String, StoredFilter> state,
            Map<String, StoredFilter> goal,
            List<Request> asked,
            List<Order> found) {
        if (isSameButForExpired(state, goal)) {
            found.add(sofar);
        }
        for (Request next : asked) {
            if (!sofar.requests().contains(next)) {
                Map<String, StoredFilter> changed = next.effect.apply(state == null ? null : new TreeMap<>(state));
                Order longer = new Order(new ArrayList<>(sofar.requests()), new ArrayList<>(sofar.states()));
                longer.requests().add(next);
                longer.states().add(changed);
                findOrders(longer, changed, goal, asked, found);
            }
        }
    }

    private boolean isSameButForExpired(Map<String, StoredFilter> state, Map<String, StoredFilter> goal) {
        if (state == null || goal == null) {
            return state == null && goal == null;
        }
        Map<String, StoredFilter> kept = new TreeMap<>(state);
        kept.values()
                .removeIf(filter -> !goal.containsKey(filter.id()) && filter.hasExpired(clock.highestWallMillis()));
        return kept.equals(goal);
    }

    private void supersede(String set, int write) {
        long now = clock.moment();
        since(set, now).filter(version -> version.write < write).forEach(version -> version.supersededAt = now);
    }

    /** The versions that may have been in effect at some time from that moment on. */
    private Stream<Version> since(String set, long moment) {
        List<Version> all = versions.get(set);
        int first = all.size();
        while (first > 0 && all.get(first - 1).supersededAt > moment) {
            first--;
        }
        return all.subList(first, all.size()).stream();
    }

    private static Map<String, String> matches(Version version, Content content, long wallMillis) {
        Map<String, String> found = new TreeMap<>();
        for (StoredFilter filter : version.filters == null ? List.<StoredFilter>of() : version.filters.values()) {
            if (!filter.hasExpired(wallMillis)
                    && new Selector(filter.topicPattern(), filter.filter()).matches(content)) {
                found.put(filter.id(), filter.payload());
            }
        }
        return found;
    }

    private Map<String, StoredFilter> read(String name) {
        List<DiskFormat.SetRecord> sets = store.entriesOf('G').values().stream()
                .map(DiskFormat::set)
                .filter(set -> set.name().equals(name))
                .toList();
        require(sets.size() <= 1, "two sets are named '%s'", name);
        Map<String, StoredFilter> filters = sets.isEmpty() ? null : new TreeMap<>();
        for (long layer : sets.isEmpty() ? List.<Long>of() : sets.get(0).layers()) {
            store.entries()
                    .subMap(DiskFormat.key('I', layer), DiskFormat.key('I', layer + 1))
                    .forEach((key, value) -> {
                        StoredFilter filter = DiskFormat.filter(key, value);
                        filters.put(filter.id(), filter);
                    });
        }
        return filters;
    }

    private static boolean concernsSets(MutationBatch.Mutation mutation) {
        byte[] key = mutation instanceof MutationBatch.Put put
                ? put.key()
                : mutation instanceof MutationBatch.Delete delete
                        ? delete.key()
                        : ((MutationBatch.DeleteRange) mutation).from();
        return key[0] == 'G' || key[0] == 'I';
    }
}
