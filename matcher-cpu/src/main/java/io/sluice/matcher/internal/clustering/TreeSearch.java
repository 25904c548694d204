package io.sluice.matcher.internal.clustering;

import io.sluice.core.internal.read.FieldColumns;
import io.sluice.core.internal.store.Elements;
import io.sluice.core.internal.store.EventView;
import io.sluice.core.internal.store.Row;
import io.sluice.core.internal.util.Ints;
import io.sluice.matcher.internal.RowIndex;
import java.util.Arrays;
import java.util.BitSet;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;

/**
 * Finds the rows that events satisfy. A large tree is mostly outside the cache, and one event's walk is a chain of waits for memory. So
 * several events go down together, level by level, and each level is first touched in a tight loop, whose misses overlap.
 */
final class TreeSearch implements RowIndex.Search {
    private static final int MAX_EVENTS_TOGETHER = 16;

    /** Wide events have enough to wait for by themselves, and many of them would crowd the cache. */
    private static final int MAX_AXES_TOGETHER = 128;

    /** Nodes touched at once, so that the first are still in the cache when their turn comes. */
    private static final int NODES_PER_WAVE = 64;

    private static final int INTS_PER_CACHE_LINE = 16;
    private static final int INTS_IN_CACHE = 1 << 16;

    private final Forest forest;
    private final Kernel kernel;
    private final Probe[] probes = new Probe[MAX_EVENTS_TOGETHER];
    private final int[] keys = new int[Node.MAX_KEYS];

    /** By place in the wave: the entries of a block that passed, and those of them that need no further check. */
    private final int[] passed = new int[NODES_PER_WAVE];

    private final int[] certain = new int[NODES_PER_WAVE];

    /** Pairs of a probe's number and a node to visit. */
    private final Ints queue = new Ints(256);

    /** Pairs of a probe's number and a row to check in full. */
    private final Ints candidates = new Ints(256);

    /** Nodes visited and rows checked since the last report to the forest. */
    private long work;

    private int events;

    /** Java has no prefetch, and drops a load whose value goes nowhere. */
    @SuppressWarnings("UnusedVariable")
    private int touched;

    TreeSearch(Forest forest, Kernel kernel, Supplier<EventView> views) {
        this.forest = forest;
        this.kernel = kernel;
        Arrays.setAll(probes, i -> new Probe(views.get()));
    }

    @Override
    public void match(FieldColumns fields, int firstEvent, int endOfEvents, Ints filters, Ints ends) {
        int most = probes[0].view.eventsAtOnce(Math.min(probes.length, endOfEvents - firstEvent));
        probes[0].view.prefetchTerms(fields, firstEvent, firstEvent + most);
        int count = 0;
        for (int axes = 0; count < most && axes < MAX_AXES_TOGETHER; count++) {
            probes[count].load(fields, firstEvent + count);
            axes += probes[count].view.axes.size;
        }
        // An event after the work, not one that did it, or the sample would favour costly events.
        if (work >= forest.workBetweenSamples()) {
            forest.observe(probes[ThreadLocalRandom.current().nextInt(count)].view, events, work);
            work = 0;
            events = 0;
        }
        events += count;
        // A formula may run out of memory in the middle of a walk.
        candidates.size = 0;
        Forest.State state = forest.state();
        for (Tree tree : state.trees) {
            walk(tree, count, state.removed);
        }
        for (int i = 0; i < count; i++) {
            Ints matches = probes[i].matches;
            matches.sortDistinct(0);
            for (int match = 0; match < matches.size; match++) {
                filters.add(matches.items[match]);
            }
            ends.add(filters.size);
        }
    }

    private void walk(Tree tree, int count, BitSet removed) {
        enqueueRoot(tree, count);
        for (int next = 0; next < queue.size; ) {
            int end = Math.min(queue.size, next + 2 * NODES_PER_WAVE);
            if (tree.arena.length > INTS_IN_CACHE) {
                touchNodes(tree.arena, next, end);
            }
            // Scanning has no branch on its result, so the processor overlaps one block's with the next one's.
            for (int i = next; i < end; i += 2) {
                if (Node.type(tree.arena[queue.items[i + 1]]) >= Node.BOXES) {
                    scan(tree.arena, probes[queue.items[i]], queue.items[i + 1], (i - next) >> 1);
                }
            }
            for (int place = 0; next < end; next += 2, place++) {
                visit(tree.arena, queue.items[next], queue.items[next + 1], place, removed);
            }
            if (candidates.size >= NODES_PER_WAVE || (candidates.size > 0 && next == queue.size)) {
                checkCandidates(tree.blockRows);
            }
        }
        work += queue.size / 2;
    }

    private void enqueueRoot(Tree tree, int count) {
        int[] items = queue.items;
        int size = 0;
        for (int probe = 0; probe < count; probe++) {
            tree.textRanks.rank(probes[probe].view);
            items[size] = probe;
            items[size + 1] = tree.root;
            size += 2 * (tree.gate == null ? 1 : tree.gate.admits(probes[probe].view.terms));
        }
        queue.size = size;
        // An event that is turned away counts too, or events that match nothing would never be sampled.
        work += count - size / 2;
    }

    private void touchNodes(int[] arena, int from, int to) {
        int[] nodes = queue.items;
        int sum = 0;
        for (int i = from + 1; i < to; i += 2) {
            sum += arena[nodes[i]] + arena[nodes[i] + Kernel.OVERREAD];
        }
        for (int i = from + 1; i < to; i += 2) {
            int node = nodes[i];
            int header = arena[node];
            if (Node.type(header) >= Node.BOXES) {
                boolean hasTargets = Node.type(header) == Node.BOXES || arena[node + Node.EXACT] != 0;
                int last = Node.endOfColumns(header, node) + (hasTargets ? Node.entries(header) : 0) - 1;
                // Always as many loads, since a mispredicted end of a loop would stop the misses from overlapping.
                sum += arena[Math.min(last, node + 2 * INTS_PER_CACHE_LINE)]
                        + arena[Math.min(last, node + 3 * INTS_PER_CACHE_LINE)]
                        + arena[Math.min(last, node + 4 * INTS_PER_CACHE_LINE)]
                        + arena[Math.min(last, node + 5 * INTS_PER_CACHE_LINE)]
                        + arena[Math.min(last, node + 6 * INTS_PER_CACHE_LINE)]
                        + arena[Math.min(last, node + 7 * INTS_PER_CACHE_LINE)]
                        + arena[last];
                for (int at = node + 8 * INTS_PER_CACHE_LINE; at < last; at += INTS_PER_CACHE_LINE) {
                    sum += arena[at];
                }
            } else if (Node.type(header) == Node.BY_TERM) {
                Ints terms = probes[nodes[i - 1]].view.terms;
                for (int term = 0; term < Math.min(terms.size, INTS_PER_CACHE_LINE); term++) {
                    sum += arena[node + Node.ENTRIES + 2 * Node.home(terms.items[term], arena[node + Node.COUNT])];
                }
            }
        }
        touched += sum;
    }

    private void visit(int[] arena, int probe, int node, int place, BitSet removed) {
        int type = Node.type(arena[node]);
        if (type >= Node.BOXES) {
            visitBlock(arena, probe, node, place, removed);
        } else if (type == Node.TERM_LIST) {
            visitList(arena, probe, node, removed);
        } else if (type == Node.BY_TERM || type == Node.BY_AXIS) {
            visitTable(arena, probe, node, type == Node.BY_TERM);
        } else if (type == Node.BY_FORMULA) {
            Elements elements = probes[probe].view.on(arena[node + 1]);
            if (elements != null) {
                lookUp(arena, probe, arena[node + 2], elements.terms);
            }
        } else if (type == Node.UNLESS) {
            if (probes[probe].view.satisfies(arena, node + 2)) {
                queue.add(probe, arena[node + 1]);
            }
        } else if (type == Node.IF) {
            if (probes[probe].view.mayHold(arena[node + 1])) {
                queue.add(probe, arena[node + 2]);
            }
        } else {
            for (int child = 0; child < arena[node + Node.COUNT]; child++) {
                queue.add(probe, arena[node + Node.ENTRIES + child]);
            }
        }
    }

    private void visitTable(int[] arena, int probe, int node, boolean byTerm) {
        EventView view = probes[probe].view;
        Ints eventKeys = byTerm ? view.terms : view.axes;
        int capacity = arena[node + Node.COUNT];
        int table = node + Node.ENTRIES;
        if (eventKeys.size > 4 * capacity + 16) {
            for (int at = table; at < table + 2 * capacity; at += 2) {
                if (arena[at] != 0
                        && (byTerm ? probes[probe].hasTerm(arena[at] - 1) : view.on(arena[at] - 1) != null)) {
                    queue.add(probe, arena[at + 1]);
                }
            }
        } else {
            lookUp(arena, probe, node, eventKeys);
        }
    }

    private void lookUp(int[] arena, int probe, int node, Ints eventKeys) {
        int capacity = arena[node + Node.COUNT];
        int table = node + Node.ENTRIES;
        for (int i = 0; i < eventKeys.size; i++) {
            int key = eventKeys.items[i];
            for (int slot = Node.home(key, capacity);
                    arena[table + 2 * slot] != 0;
                    slot = (slot + 1) & (capacity - 1)) {
                if (arena[table + 2 * slot] == key + 1) {
                    queue.add(probe, arena[table + 2 * slot + 1]);
                    break;
                }
            }
        }
    }

    private void visitList(int[] arena, int probe, int node, BitSet removed) {
        for (int at = node + Node.ENTRIES, end = at + Node.LIST_ENTRY_INTS * arena[node + Node.COUNT];
                at < end;
                at += Node.LIST_ENTRY_INTS) {
            if (probes[probe].hasTerm(arena[at])) {
                int filter = arena[at + 1];
                if (filter >= 0 && !removed.get(filter)) {
                    probes[probe].matches.add(filter);
                } else {
                    candidates.add(probe, arena[at + 2]);
                }
            }
        }
    }

    private void scan(int[] arena, Probe probe, int block, int place) {
        int header = arena[block];
        int exact = probe.writeKeys(arena, block, keys) ? arena[block + Node.EXACT] : 0;
        long found = kernel.scan(
                arena,
                Node.firstColumn(header, block),
                Node.entries(header),
                Node.sides(header),
                Node.termColumns(header),
                Node.signatureColumns(header),
                keys);
        passed[place] = (int) found;
        // Equal marks do not say which of two numbers is the greater, so a certain row passes with a mark to spare.
        certain[place] = exact & (int) (found >>> Integer.SIZE);
    }

    private void visitBlock(int[] arena, int probe, int block, int place, BitSet removed) {
        int header = arena[block];
        int targets = Node.endOfColumns(header, block);
        for (int left = passed[place]; left != 0; left &= left - 1) {
            int bit = Integer.numberOfTrailingZeros(left);
            int entry = Kernel.rowOf(bit);
            if (Node.type(header) == Node.BOXES) {
                queue.add(probe, arena[targets + entry]);
            } else if ((certain[place] >>> bit & 1) != 0 && !removed.get(arena[targets + entry])) {
                probes[probe].matches.add(arena[targets + entry]);
            } else {
                candidates.add(probe, arena[block + Node.FIRST_ROW] + entry);
            }
        }
    }

    private void checkCandidates(int[][] rows) {
        int sum = 0;
        for (int i = 1; i < candidates.size; i += 2) {
            int[] row = rows[candidates.items[i]];
            sum += row[Math.min(row.length - 1, INTS_PER_CACHE_LINE - 1)];
        }
        touched += sum;
        for (int i = 0; i < candidates.size; i += 2) {
            Probe probe = probes[candidates.items[i]];
            int[] row = rows[candidates.items[i + 1]];
            if (probe.view.satisfies(row)) {
                probe.matches.add(Row.filter(row));
            }
        }
        work += candidates.size / 2;
        candidates.size = 0;
    }
}
