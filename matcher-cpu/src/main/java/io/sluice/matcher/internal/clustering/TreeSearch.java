package io.sluice.matcher.internal.clustering;

import io.sluice.core.internal.read.FieldColumns;
import io.sluice.core.internal.util.Ints;
import io.sluice.matcher.internal.store.Elements;
import io.sluice.matcher.internal.store.EventView;
import io.sluice.matcher.internal.store.RowIndex;
import java.util.Arrays;
import java.util.BitSet;

/** The C phase: walks the trees for one event, breadth first, so that the cache misses of a level overlap. */
final class TreeSearch implements RowIndex.Search {
    private final Forest forest;
    private final Kernel kernel;
    private final EventView view;
    private final Ints queue = new Ints(64);
    private final int[] keys = new int[Node.MAX_KEYS];

    private boolean hasSignature;
    private long axisSignature;
    private int termSignature;
    private boolean termsSorted;

    /** Whether the last block scanned had a range on which the event has several elements. */
    private boolean sawArray;

    /** Nodes visited and rows checked since the last report to the forest. */
    private int work;

    private int events;

    TreeSearch(Forest forest, Kernel kernel, EventView view) {
        this.forest = forest;
        this.kernel = kernel;
        this.view = view;
    }

    @Override
    public void match(FieldColumns fields, int event, Ints filters) {
        view.load(fields, event);
        // The event after the work, not the one that did it, or the sample would favour costly events.
        if (work >= forest.workBetweenSamples()) {
            forest.observe(view, events, work);
            work = 0;
            events = 0;
        }
        events++;
        hasSignature = false;
        termsSorted = false;
        Forest.State state = forest.state();
        for (Tree tree : state.trees) {
            walk(tree, state.removed, filters);
        }
    }

    private void walk(Tree tree, BitSet removed, Ints filters) {
        int[] arena = tree.arena;
        tree.textRanks.rank(view);
        queue.size = 0;
        queue.add(tree.root);
        for (int next = 0; next < queue.size; next++) {
            int node = queue.items[next];
            switch (Node.type(arena[node])) {
                case Node.ROWS -> visitRows(tree, node, removed, filters);
                case Node.BOXES -> visitBoxes(arena, node);
                case Node.BY_TERM -> visitTable(arena, node, view.terms, true);
                case Node.BY_AXIS -> visitTable(arena, node, view.axes, false);
                default -> queue.add(arena, node + Node.ENTRIES, arena[node + Node.COUNT]);
            }
        }
        work += queue.size;
    }

    private void visitTable(int[] arena, int node, Ints eventKeys, boolean byTerm) {
        int capacity = arena[node + Node.COUNT];
        int table = node + Node.ENTRIES;
        if (eventKeys.size > 2 * capacity) {
            for (int at = table; at < table + 2 * capacity; at += 2) {
                if (arena[at] != 0 && (byTerm ? hasTerm(arena[at] - 1) : view.on(arena[at] - 1) != null)) {
                    queue.add(arena[at + 1]);
                }
            }
            return;
        }
        for (int i = 0; i < eventKeys.size; i++) {
            int key = eventKeys.items[i];
            for (int slot = Node.home(key, capacity);
                    arena[table + 2 * slot] != 0;
                    slot = (slot + 1) & (capacity - 1)) {
                if (arena[table + 2 * slot] == key + 1) {
                    queue.add(arena[table + 2 * slot + 1]);
                    break;
                }
            }
        }
    }

    private boolean hasTerm(int term) {
        if (!termsSorted) {
            view.terms.sortDistinct(0);
            termsSorted = true;
        }
        return Arrays.binarySearch(view.terms.items, 0, view.terms.size, term) >= 0;
    }

    private void visitBoxes(int[] arena, int node) {
        int children = lastColumn(arena[node], node);
        for (int passing = scan(arena, node); passing != 0; passing &= passing - 1) {
            queue.add(arena[children + Integer.numberOfTrailingZeros(passing)]);
        }
    }

    private void visitRows(Tree tree, int node, BitSet removed, Ints filters) {
        int[] arena = tree.arena;
        int header = arena[node];
        int passing = scan(arena, node);
        int exact = sawArray ? 0 : arena[node + Node.EXACT];
        int ids = lastColumn(header, node);
        for (; passing != 0; passing &= passing - 1) {
            int entry = Integer.numberOfTrailingZeros(passing);
            int filter = arena[ids + entry];
            if ((exact >>> entry & 1) != 0
                    && !touchesBound(arena, header, firstColumn(header, node) + entry)
                    && !removed.get(filter)) {
                filters.add(filter);
            } else {
                work++;
                if (view.satisfies(tree.blockRows[arena[node + Node.FIRST_ROW] + entry])) {
                    filters.add(filter);
                }
            }
        }
    }

    /** Equal keys do not say which of two numbers is the greater. */
    private boolean touchesBound(int[] arena, int header, int cell) {
        boolean touches = false;
        for (int column = 0; column < 2 * Node.ranges(header); column++) {
            touches |= arena[cell + column * Node.entries(header)] == keys[column]
                    && keys[column] != Integer.MIN_VALUE
                    && keys[column] != Integer.MAX_VALUE;
        }
        return touches;
    }

    private int scan(int[] arena, int node) {
        int header = arena[node];
        int at = node + Node.COLUMN_AXES;
        int key = 0;
        sawArray = false;
        for (int i = 0; i < Node.ranges(header); i++, at += Node.RANGE_INTS) {
            Elements elements = view.on(arena[at]);
            double origin = Double.longBitsToDouble(Ints.longAt(arena, at + 1));
            // With these keys, only a row that has no bound on the axis passes.
            keys[key++] = elements == null ? Integer.MIN_VALUE : Node.key(elements.max, origin);
            keys[key++] = elements == null ? Integer.MAX_VALUE : Node.key(elements.min, origin);
            sawArray |= elements != null && elements.count > 1;
        }
        for (int i = 0; i < Node.termColumns(header); i++, at++) {
            Elements elements = view.on(arena[at]);
            keys[key++] = Node.NO_TERM_NEEDED | (elements == null ? 0 : termBits(elements.terms));
        }
        if (Node.signatureColumns(header) > 0) {
            computeSignature();
            keys[key] = (int) ~axisSignature;
            keys[key + 1] = (int) (~axisSignature >>> 32);
            keys[key + 2] = ~termSignature;
        }
        return kernel.scan(
                arena,
                at,
                Node.entries(header),
                Node.ranges(header),
                Node.termColumns(header),
                Node.signatureColumns(header),
                keys);
    }

    private void computeSignature() {
        if (!hasSignature) {
            hasSignature = true;
            termSignature = termBits(view.terms);
            axisSignature = 0;
            for (int i = 0; i < view.axes.size; i++) {
                axisSignature |= Node.axisBit(view.axes.items[i]);
            }
        }
    }

    private static int termBits(Ints terms) {
        int bits = 0;
        for (int i = 0; i < terms.size; i++) {
            bits |= Node.termBit(terms.items[i]);
        }
        return bits;
    }

    private static int firstColumn(int header, int node) {
        return node + Node.COLUMN_AXES + Node.ranges(header) * Node.RANGE_INTS + Node.termColumns(header);
    }

    private static int lastColumn(int header, int node) {
        return firstColumn(header, node)
                + Node.entries(header)
                        * (2 * Node.ranges(header) + Node.termColumns(header) + Node.signatureColumns(header));
    }
}
