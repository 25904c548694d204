package io.sluice.broker.internal.simulation;

import static io.sluice.broker.internal.simulation.Violation.require;

import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.sets.FilterSets;
import io.sluice.broker.internal.sets.SetLoad;
import io.sluice.broker.internal.store.StoredFilter;
import io.sluice.client.SluiceException.Code;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** Changes filter sets as the management routes do: single filters, loads that may be given up, and whole sets. */
final class SetEditorRole implements Role {
    /** The model tries every order of the unanswered requests. */
    private static final int MAX_UNANSWERED = 3;

    private static final List<String> IDS = List.of("a", "b", "c", "d", "é", "f");

    private final World world;
    private final SetModel sets;
    private int filtersMade;

    // The load that is open, if any.
    private SetLoad load;
    private String loadedSet;
    private boolean replaces;
    private final List<CompletableFuture<?>> parts = new ArrayList<>();
    private final List<StoredFilter> loaded = new ArrayList<>();

    SetEditorRole(World world) {
        this.world = world;
        this.sets = world.model().sets;
    }

    static void drop(World world, FilterSets api, String set) {
        ask(world, new SetModel.Request(set, "drop all", filters -> null), api.drop(User.ANYONE, set), Code.NOT_FOUND);
    }

    @Override
    public void act(SimulatedConnection connection) {
        Dice dice = world.dice();
        FilterSets api = connection.core.sets;
        String set = dice.pick(world.scenario().setNames);
        if (sets.unanswered() >= MAX_UNANSWERED || (sets.stored(set) != null && dice.oneIn(2))) {
            return;
        }
        switch (dice.below(12)) {
            case 0 -> {
                if (dice.oneIn(3)) {
                    drop(world, api, set);
                }
            }
            case 1, 2 -> delete(api, set, dice.pick(IDS));
            case 3, 4, 5, 6, 7 -> goOnLoading(api, set);
            default -> put(api, set, anyFilter(dice.pick(IDS)));
        }
    }

    @Override
    public void onDisconnected(SimulatedConnection connection, Client.Ending ending) {
        if (load != null && ending != Client.Ending.BROKER_DIED) {
            abort();
        }
        world.trace().reachIf(load != null && !loaded.isEmpty(), Coverage.LOAD_CUT_BY_CRASH);
        load = null;
    }

    private void put(FilterSets api, String set, StoredFilter filter) {
        ask(
                world,
                new SetModel.Request(set, "put " + filter, filters -> with(filters, List.of(filter))),
                api.put(User.ANYONE, set, filter));
    }

    private void delete(FilterSets api, String set, String id) {
        SetModel.Request request = new SetModel.Request(set, "delete " + id, filters -> {
            if (filters != null) {
                filters.remove(id);
            }
            return filters;
        });
        ask(world, request, api.delete(User.ANYONE, set, id), Code.NOT_FOUND);
    }

    private void goOnLoading(FilterSets api, String set) {
        Dice dice = world.dice();
        if (load == null) {
            replaces = dice.oneIn(2);
            load = api.beginLoad(User.ANYONE, set, replaces);
            loadedSet = set;
            loaded.clear();
            parts.clear();
            sets.openLoads++;
        } else if (dice.oneIn(12)) {
            abort();
            return;
        }
        if (loaded.size() < IDS.size() - 1 && !dice.oneIn(6)) {
            // Now and then an id comes twice, which must fail the whole load.
            int first = dice.oneIn(20) ? 0 : loaded.size();
            List<StoredFilter> part = IDS.subList(first, first + dice.between(1, 2)).stream()
                    .map(this::anyFilter)
                    .toList();
            loaded.addAll(part);
            parts.add(load.add(part, line -> ""));
        }
        if (dice.oneIn(2)) {
            commit();
        }
    }

    private void commit() {
        List<StoredFilter> all = List.copyOf(loaded);
        boolean keepsOthers = !replaces;
        boolean isSound = all.stream().map(StoredFilter::id).distinct().count() == all.size();
        SetModel.Request request = new SetModel.Request(
                loadedSet,
                (replaces ? "replace all with " : "load ") + all,
                filters -> isSound ? with(keepsOthers ? filters : null, all) : filters);
        boolean hasLostAPart = parts.stream().anyMatch(CompletableFuture::isCompletedExceptionally);
        CompletableFuture<?> result = load.commit().thenRun(() -> {
            require(isSound, "a load with an id twice is confirmed");
            world.trace().reach(keepsOthers ? Coverage.SET_LOADED : Coverage.SET_REPLACED);
        });
        // A part may have been refused long ago, for a fault that has ended since.
        Stream<Code> expected = Stream.of(isSound ? null : Code.BAD_REQUEST, hasLostAPart ? Code.STORAGE : null);
        ask(world, request, result, expected.filter(Objects::nonNull).toArray(Code[]::new));
        // As a route does whose client has left without waiting for the answer.
        if (world.dice().oneIn(4)) {
            load.abort();
        }
        load = null;
        sets.openLoads--;
    }

    private void abort() {
        world.trace().reach(Coverage.LOAD_ABORTED);
        load.abort();
        load = null;
        sets.openLoads--;
    }

    /** Its payload tells it from every other filter. Some make a match list too long for its reference. */
    private StoredFilter anyFilter(String id) {
        Dice dice = world.dice();
        Selector selector = Selector.any(dice);
        String payload = ++filtersMade + (dice.oneIn(4) ? "0".repeat(60) : "");
        long expiry = dice.oneIn(4) ? world.clock().currentTimeMillis() + dice.oneOf(20, 300, 5000) : 0;
        return new StoredFilter(id, selector.pattern(), selector.filter(), payload, expiry);
    }

    private static Map<String, StoredFilter> with(Map<String, StoredFilter> filters, List<StoredFilter> more) {
        Map<String, StoredFilter> all = filters != null ? filters : new TreeMap<>();
        more.forEach(filter -> all.put(filter.id(), filter));
        return all;
    }

    private static void ask(World world, SetModel.Request request, CompletableFuture<?> result, Code... expected) {
        Model model = world.model();
        model.sets.onAsked(request);
        model.answers.await(result, refusal -> model.sets.onAnswer(request, refusal), expected);
    }
}
