package io.sluice.matcher.internal.clustering;

import io.sluice.core.internal.util.Ints;
import io.sluice.matcher.internal.store.Row;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;

/** Writes nodes in the format of {@link Node}. Each method returns the position of the node that it wrote. */
final class NodeWriter {
    private static final int[] NO_AXES = {};
    private static final int ROWS_LOOKED_AT = 256;

    private final Ints arena = new Ints(64);
    private final List<int[]> blockRows = new ArrayList<>();
    private final Ints axisUses = new Ints(64);
    private final TextRanks ranks;
    private final TermPath path;

    NodeWriter(TextRanks ranks, TermPath path) {
        this.ranks = ranks;
        this.path = path;
    }

    int[] finishArena() {
        return Arrays.copyOf(arena.items, arena.size + Kernel.OVERREAD);
    }

    int[][] blockRows() {
        return blockRows.toArray(int[][]::new);
    }

    int all(Ints children) {
        if (children.size == 1) {
            return children.items[0];
        }
        int node = arena.size;
        arena.add(Node.ALL);
        arena.add(children.size);
        arena.add(children.items, 0, children.size);
        return node;
    }

    /** {@code entries} holds a key, its child, the next key, and so on. */
    int table(int type, Ints entries) {
        int capacity = Integer.highestOneBit(entries.size - 1) * 2;
        int node = arena.size;
        arena.add(type);
        arena.add(capacity);
        int table = allocate(2 * capacity);
        for (int i = 0; i < entries.size; i += 2) {
            int slot = Node.home(entries.items[i], capacity);
            while (arena.items[table + 2 * slot] != 0) {
                slot = (slot + 1) & (capacity - 1);
            }
            arena.items[table + 2 * slot] = entries.items[i] + 1;
            arena.items[table + 2 * slot + 1] = entries.items[i + 1];
        }
        return node;
    }

    /** {@code hulls} is laid out as {@link Boxes#sides} is. */
    int boxes(int[] axes, double[] hulls, int[] children) {
        int node =
                startBlock(Node.blockHeader(Node.BOXES, children.length, axes.length, 0, false), axes, hulls, NO_AXES);
        arena.add(children, 0, children.length);
        return node;
    }

    int rows(List<int[]> rows) {
        int count = rows.size();
        int[] rangeAxes = sharedRangeAxes(rows);
        int[] termAxes = sharedAxes(rows, true, Node.MAX_TERM_COLUMNS);
        int[] termColumns = new int[termAxes.length * count];
        int[] signatures = new int[Node.SIGNATURE_COLUMNS * count];
        Arrays.fill(termColumns, Node.NO_TERM_NEEDED);
        int exact = 0;
        for (int entry = 0; entry < count; entry++) {
            exact |= (describe(rows, entry, rangeAxes, termAxes, termColumns, signatures) ? 1 : 0) << entry;
        }
        boolean signed = Arrays.stream(signatures).anyMatch(bits -> bits != 0);
        int node = startBlock(
                Node.blockHeader(Node.ROWS, count, rangeAxes.length, termAxes.length, signed),
                rangeAxes,
                new Boxes(rows, rangeAxes, ranks).sides,
                termAxes);
        arena.items[node + Node.FIRST_ROW] = blockRows.size();
        arena.items[node + Node.EXACT] = exact;
        arena.add(termColumns, 0, termColumns.length);
        arena.add(signatures, 0, signed ? signatures.length : 0);
        rows.forEach(row -> arena.add(Row.filter(row)));
        blockRows.addAll(rows);
        return node;
    }

    /** The axes on which at least half of the rows have a range, the most used first. */
    int[] sharedRangeAxes(List<int[]> rows) {
        return sharedAxes(rows, false, Node.MAX_RANGES);
    }

    /** Fills in one row's term columns and signature, and says whether the path and the ranges decide it alone. */
    private boolean describe(
            List<int[]> rows, int entry, int[] rangeAxes, int[] termAxes, int[] termColumns, int[] signatures) {
        int[] row = rows.get(entry);
        int count = rows.size();
        boolean exact = !Row.hasResidual(row);
        for (int at = Row.FIRST_PREDICATE; at < row.length; at = Row.next(row, at)) {
            int axis = Row.axis(row, at);
            if (path.satisfies(row, at) || (Boxes.isRange(row, at) && Boxes.indexOf(rangeAxes, axis) >= 0)) {
                continue;
            }
            exact = false;
            if (!Row.isPositive(row, at)) {
                continue;
            }
            int column = Row.isTerms(row, at) ? Boxes.indexOf(termAxes, axis) : -1;
            if (column >= 0 && termColumns[column * count + entry] == Node.NO_TERM_NEEDED) {
                termColumns[column * count + entry] = termBits(row, at);
            } else {
                signatures[entry] |= (int) Node.axisBit(axis);
                signatures[count + entry] |= (int) (Node.axisBit(axis) >>> 32);
                signatures[2 * count + entry] |=
                        Row.isTerms(row, at) && Row.termCount(row, at) == 1 ? termBits(row, at) : 0;
            }
        }
        return exact;
    }

    private static int termBits(int[] row, int at) {
        int bits = 0;
        for (int i = 0; i < Row.termCount(row, at) && bits != ~Node.NO_TERM_NEEDED; i++) {
            bits |= Node.termBit(Row.term(row, at, i));
        }
        return bits;
    }

    private int[] sharedAxes(List<int[]> rows, boolean terms, int limit) {
        int looked = Math.min(rows.size(), ROWS_LOOKED_AT);
        axisUses.size = 0;
        for (int i = 0; i < looked; i++) {
            int[] row = rows.get((int) ((long) i * rows.size() / looked));
            int start = axisUses.size;
            for (int at = Row.FIRST_PREDICATE; at < row.length; at = Row.next(row, at)) {
                if (Row.isPositive(row, at) && Row.isTerms(row, at) == terms && !path.satisfies(row, at)) {
                    axisUses.add(Row.axis(row, at));
                }
            }
            axisUses.sortDistinct(start);
        }
        Arrays.sort(axisUses.items, 0, axisUses.size);
        List<int[]> shared = new ArrayList<>();
        for (int from = 0, to = 0; from < axisUses.size; from = to) {
            while (to < axisUses.size && axisUses.items[to] == axisUses.items[from]) {
                to++;
            }
            if (2 * (to - from) >= looked) {
                shared.add(new int[] {axisUses.items[from], to - from});
            }
        }
        shared.sort(Comparator.comparingInt(axisAndUses -> -axisAndUses[1]));
        int[] axes = new int[Math.min(limit, shared.size())];
        Arrays.setAll(axes, i -> shared.get(i)[0]);
        return axes;
    }

    /** Writes a block as far as its range columns. */
    private int startBlock(int header, int[] rangeAxes, double[] sides, int[] termAxes) {
        int entries = Node.entries(header);
        int width = 2 * rangeAxes.length;
        int node = allocate(Node.COLUMN_AXES);
        arena.items[node] = header;
        double[] origins = new double[rangeAxes.length];
        for (int column = 0; column < rangeAxes.length; column++) {
            origins[column] = origin(sides, 2 * column, width);
            arena.add(rangeAxes[column]);
            arena.addLong(Double.doubleToRawLongBits(origins[column]));
        }
        arena.add(termAxes, 0, termAxes.length);
        for (int side = 0; side < width; side++) {
            double unbounded = Boxes.isLow(side) ? Double.NEGATIVE_INFINITY : Double.POSITIVE_INFINITY;
            for (int entry = 0; entry < entries; entry++) {
                double bound = sides[entry * width + side];
                arena.add(
                        bound != unbounded
                                ? Node.key(bound, origins[side / 2])
                                : Boxes.isLow(side) ? Integer.MIN_VALUE : Integer.MAX_VALUE);
            }
        }
        return node;
    }

    /** The finite bound nearest to zero. A stand-in for infinity, such as the largest long, would blur all the others. */
    private static double origin(double[] sides, int low, int width) {
        double origin = Double.POSITIVE_INFINITY;
        for (int at = low; at < sides.length; at += width) {
            for (int side = at; side <= at + 1; side++) {
                origin = Math.abs(sides[side]) < Math.abs(origin) ? sides[side] : origin;
            }
        }
        return Double.isFinite(origin) ? origin : 0;
    }

    private int allocate(int ints) {
        arena.reserve(ints);
        arena.size += ints;
        return arena.size - ints;
    }
}
