package io.sluice.matcher.internal.clustering;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.core.Event;
import io.sluice.core.internal.match.Engine;
import io.sluice.core.internal.plan.Plan;
import io.sluice.core.internal.read.EventBatch;
import io.sluice.core.internal.read.FieldReader;
import io.sluice.core.internal.read.Schema;
import io.sluice.core.internal.util.Ints;
import io.sluice.core.testing.Dice;
import io.sluice.matcher.internal.CpuEngine;
import io.sluice.matcher.internal.RowIndex;
import java.util.ArrayDeque;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Runs the background builds by hand, so that changes can be placed in the middle of one. */
@Tag("vector")
class ForestTest {
    private final ArrayDeque<Runnable> builds = new ArrayDeque<>();
    private final Schema schema = new Schema();
    private final Lock lock = new ReentrantLock();
    private final Forest forest = new Forest(Kernel.best(), lock, builds::add);
    private final CpuEngine engine = new CpuEngine(new Engine.Context(schema, lock, 1), forest);
    private final RowIndex.Search search = engine.newSearch();
    private final FieldReader reader = new FieldReader(schema, false);
    private final Dice dice = new Dice(1);

    private void add(int count, IntFunction<String> filter) {
        IntStream.range(0, count).forEach(id -> engine.add(id, Plan.compile("#", filter.apply(id))));
        engine.commit();
    }

    private int[] match(String json) {
        EventBatch batch = new EventBatch();
        batch.add(Event.json(json));
        Ints ids = new Ints();
        search.match(reader.read(batch), 0, 1, ids, new Ints());
        return ids.toArray();
    }

    private void runBuilds() {
        while (!builds.isEmpty()) {
            builds.remove().run();
        }
    }

    private void matchUntilABuildStarts(Supplier<String> events) {
        for (int i = 0; builds.isEmpty(); i++) {
            assertThat(i).as("events without a rebuild").isLessThan(2_000_000);
            match(events.get());
        }
    }

    /** The entries of the root's table, which show the field that the tree looks at first. */
    private int rootCapacity() {
        Tree tree = forest.state().trees[0];
        assertThat(Node.type(tree.arena[tree.root])).isEqualTo(Node.BY_TERM);
        return tree.arena[tree.root + Node.COUNT];
    }

    @Test
    void changesMadeDuringARebuildAreKept() {
        add(2000, id -> "x > " + id);
        IntStream.range(2, 1900).forEach(engine::remove);
        engine.commit();
        assertThat(builds).hasSize(1);
        engine.remove(0);
        engine.add(0, Plan.compile("#", "y = 1"));
        engine.commit();
        runBuilds();
        assertThat(match("{\"x\":5.5}")).containsExactly(1);
        assertThat(match("{\"y\":1}")).containsExactly(0);
        assertThat(forest.state().trees[0].members.length).isLessThan(110);
    }

    @Test
    void aTermThatNearlyAllRowsShareComesFirst() {
        add(10_000, id -> id == 0 ? "x = 7" : "kind = " + id % 2 + " AND x = " + id / 2);

        Tree tree = forest.state().trees[0];
        int table = tree.arena[tree.root + Node.ENTRIES];
        assertThat(Node.type(tree.arena[table])).isEqualTo(Node.BY_TERM);
        assertThat(tree.arena[table + Node.COUNT]).isEqualTo(4);
        assertThat(match("{\"kind\":1,\"x\":7}")).containsExactly(0, 15);
        assertThat(match("{\"kind\":[0,1],\"x\":7}")).containsExactly(0, 14, 15);
        assertThat(match("{\"x\":7}")).containsExactly(0);
    }

    @Test
    void treesStayFewWhileFiltersTrickleIn() {
        for (int id = 0; id < 5000; id++) {
            engine.add(id, Plan.compile("#", "x = " + id));
            engine.commit();
            assertThat(match("{\"x\":" + id + "}")).containsExactly(id);
            runBuilds();
            assertThat(forest.state().trees).hasSizeLessThan(9);
        }
    }

    @Test
    void accessPathsFollowTheEventsWhenTheyDrift() {
        // Field a has 40 values and field b has 200. Whichever field the events never hit is the one to look at first.
        add(8000, id -> "a = " + id % 40 + " AND b = " + id / 40 + " AND c + 1 = 0");
        matchUntilABuildStarts(() -> "{\"a\":" + dice.below(40) + ",\"b\":-1}");
        runBuilds();
        assertThat(rootCapacity()).isEqualTo(512);
        for (int i = 0; i < 5000; i++) {
            match("{\"a\":" + dice.below(40) + ",\"b\":-1}");
        }
        String everyB = IntStream.range(0, 200).mapToObj(String::valueOf).collect(joining(","));
        matchUntilABuildStarts(() -> "{\"a\":-1,\"b\":[" + everyB + "]}");
        Tree before = forest.state().trees[0];
        runBuilds();
        assertThat(forest.state().trees[0]).isNotSameAs(before);
        assertThat(rootCapacity()).isEqualTo(128);
    }
}
