package io.sluice.matcher.internal.clustering;

import static java.util.Objects.requireNonNull;

import io.sluice.core.internal.store.EventView;
import io.sluice.core.internal.store.Row;
import io.sluice.matcher.internal.RowIndex;
import java.lang.System.Logger.Level;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The clustering index: one large tree and a few small ones for recent rows, as in a log-structured merge tree. A commit
 * builds a tree from the new rows. Merging trees, dropping dead rows and choosing access paths again all happen on
 * background threads while events use the old trees.
 *
 * <p>Changes hold the engine's lock alone. Whatever else alters a forest holds the matching lock and its monitor.
 */
public final class Forest implements RowIndex {
    static final int SAMPLE_SIZE = 1024;
    static final int WORK_BETWEEN_SAMPLES = 2048;

    /** With no events to slow down, trees are left to pile up this far, which keeps loading cheap. */
    static final int MAX_TREES = 64;

    /** Trees are merged when the newer ones together reach this fraction of an older one. */
    private static final int MERGE_RATIO = 16;

    /** A merge up to this size takes well under a millisecond, so a commit does it itself. */
    private static final int MAX_ROWS_MERGED_IN_COMMIT = 256;

    /** One for a long rebuild, and one to keep the small trees few meanwhile. */
    private static final int MAX_BACKGROUND_MERGES = 2;

    private static final long PAUSE_AFTER_FAILURE_NANOS = TimeUnit.SECONDS.toNanos(10);

    private static final Executor BUILDERS = Executors.newCachedThreadPool(task -> {
        Thread thread = new Thread(task, "sluice-index-builder");
        thread.setDaemon(true);
        return thread;
    });

    /** What a search needs, replaced as one. */
    static final class State {
        /** The oldest first. */
        final Tree[] trees;

        /** The ids of filters that have dead rows in the trees. A hit on one of them must look at its row. */
        final BitSet removed;

        State(List<Tree> trees, BitSet removed) {
            this.trees = trees.toArray(Tree[]::new);
            this.removed = removed;
        }
    }

    private final Kernel kernel;
    private final Lock matching;
    private final Executor builders;
    private final RebuildPolicy policy = new RebuildPolicy();
    private final AtomicLong rebuilds = new AtomicLong();
    private final List<Tree> trees = new ArrayList<>();
    private final Set<Tree> merging = new HashSet<>();
    private final ArrayDeque<SampledEvent> sample = new ArrayDeque<>();
    private List<int[]> fresh = new ArrayList<>();
    private int liveRows;
    private int merges;
    private @Nullable BitSet removedDuringRebuild;
    private long pausedUntilNanos = System.nanoTime();

    private volatile State state = new State(List.of(), new BitSet());
    private volatile int workBetweenSamples;
    private volatile boolean closed;

    public Forest(Kernel kernel, Lock matching) {
        this(kernel, matching, BUILDERS);
    }

    Forest(Kernel kernel, Lock matching, Executor builders) {
        this.kernel = kernel;
        this.matching = matching;
        this.builders = builders;
    }

    @Override
    public void add(int[] row) {
        fresh.add(row);
        liveRows++;
    }

    @Override
    public void removed(int[] row) {
        liveRows--;
        state.removed.set(Row.filter(row));
        if (removedDuringRebuild != null) {
            removedDuringRebuild.set(Row.filter(row));
        }
        // A caller that changes filters and never matches would otherwise pile up the dead ones.
        if (fresh.size() > 2L * liveRows + MAX_ROWS_MERGED_IN_COMMIT) {
            fresh = new ArrayList<>(
                    fresh.stream().filter(other -> !Row.isDead(other)).toList());
        }
    }

    @Override
    public synchronized void study(EventView view) {
        sample.add(new SampledEvent(view));
        if (sample.size() > SAMPLE_SIZE) {
            sample.remove();
            workBetweenSamples = WORK_BETWEEN_SAMPLES;
        }
    }

    @Override
    public synchronized void commit() {
        if (!fresh.isEmpty()) {
            List<Tree> absorbed = List.copyOf(mergeableTail(fresh.size(), MAX_ROWS_MERGED_IN_COMMIT, MERGE_RATIO));
            boolean everything = absorbed.size() == trees.size();
            Tree tree = TreeBuilder.build(liveRowsOf(absorbed, fresh), List.copyOf(sample));
            fresh = new ArrayList<>();
            replace(absorbed, tree, everything ? new BitSet() : state.removed);
        }
        startMerge(false);
    }

    @Override
    public Search newSearch(Supplier<EventView> views) {
        return new TreeSearch(this, kernel, views);
    }

    @Override
    public Map<String, Long> figures() {
        Tree[] current = state.trees;
        return Map.of("trees", (long) current.length, "rows", rowCount(List.of(current)), "rebuilds", rebuilds.get());
    }

    @Override
    public boolean isVectorized() {
        return kernel.isVectorized();
    }

    @Override
    public void close() {
        closed = true;
    }

    State state() {
        return state;
    }

    /** Zero until the sample is full. */
    int workBetweenSamples() {
        return workBetweenSamples;
    }

    /** Takes an event into the sample, with what a search has done since it last called. */
    synchronized void observe(EventView view, int events, long work) {
        // An event seen before there are filters has no fields, and would pass for one that lacks them.
        if (!trees.isEmpty()) {
            study(view);
        }
        policy.record(state.trees, events, work);
        startMerge(true);
    }

    private void startMerge(boolean eventsFlow) {
        if (closed || trees.isEmpty() || merges == MAX_BACKGROUND_MERGES || System.nanoTime() - pausedUntilNanos < 0) {
            return;
        }
        long heldRows = rowCount(trees);
        boolean rebuildDue = removedDuringRebuild == null
                && (heldRows - liveRows > liveRows / 2 + MAX_ROWS_MERGED_IN_COMMIT || policy.isDue(liveRows));
        if (rebuildDue) {
            if (merges == 0) {
                merge(List.copyOf(trees));
            }
        } else if (eventsFlow || trees.size() - merging.size() > MAX_TREES) {
            // With no events, small trees are merged among themselves, or a long load would build the large one again
            // and again.
            List<Tree> tail = eventsFlow ? List.of() : mergeableTail(0, Long.MAX_VALUE, 1.0 / MERGE_RATIO);
            tail = tail.size() > 1 ? tail : mergeableTail(0, Long.MAX_VALUE, MERGE_RATIO);
            if (tail.size() > 1) {
                merge(List.copyOf(tail));
            }
        }
    }

    /** The newest trees, as far back as they and {@code newRows} together, times {@code ratio}, are as large as an older one. */
    private List<Tree> mergeableTail(long newRows, long maxRows, double ratio) {
        int first = trees.size();
        long newer = newRows;
        for (int i = trees.size() - 1; i >= 0 && !merging.contains(trees.get(i)); i--) {
            int rows = trees.get(i).members.length;
            if (newer + rows > maxRows) {
                break;
            }
            if (newer * ratio >= rows || newer + rows <= Node.MAX_ENTRIES) {
                first = i;
            }
            newer += rows;
        }
        return trees.subList(first, trees.size());
    }

    private void merge(List<Tree> sources) {
        boolean everything = sources.size() == trees.size();
        if (everything) {
            removedDuringRebuild = new BitSet();
        }
        merging.addAll(sources);
        merges++;
        List<SampledEvent> events = List.copyOf(sample);
        builders.execute(() -> {
            Tree merged = null;
            try {
                merged = TreeBuilder.build(liveRowsOf(sources, List.of()), events);
            } catch (RuntimeException | Error e) {
                System.getLogger(Forest.class.getName())
                        .log(
                                Level.WARNING,
                                "Could not reorganise the index; matching stays right but may be slower: {0}",
                                e.toString());
            }
            matching.lock();
            try {
                finishMerge(sources, merged, everything);
            } finally {
                matching.unlock();
            }
        });
    }

    private synchronized void finishMerge(List<Tree> sources, @Nullable Tree merged, boolean everything) {
        sources.forEach(merging::remove);
        merges--;
        if (merged == null) {
            pausedUntilNanos = System.nanoTime() + PAUSE_AFTER_FAILURE_NANOS;
        } else {
            replace(sources, merged, everything ? requireNonNull(removedDuringRebuild) : state.removed);
        }
        if (everything) {
            removedDuringRebuild = null;
            policy.reset();
            rebuilds.incrementAndGet();
        }
        startMerge(false);
    }

    private void replace(List<Tree> old, Tree tree, BitSet removed) {
        int place = old.isEmpty() ? trees.size() : trees.indexOf(old.get(0));
        trees.subList(place, place + old.size()).clear();
        if (tree.members.length > 0) {
            trees.add(place, tree);
        }
        state = new State(trees, removed);
    }

    private static long rowCount(List<Tree> trees) {
        long rows = 0;
        for (Tree tree : trees) {
            rows += tree.members.length;
        }
        return rows;
    }

    private static int[][] liveRowsOf(List<Tree> trees, List<int[]> more) {
        return Stream.concat(trees.stream().flatMap(tree -> Arrays.stream(tree.members)), more.stream())
                .filter(row -> !Row.isDead(row))
                .toArray(int[][]::new);
    }
}
