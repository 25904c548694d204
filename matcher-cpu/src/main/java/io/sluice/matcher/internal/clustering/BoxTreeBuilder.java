package io.sluice.matcher.internal.clustering;

import io.sluice.core.internal.util.Ints;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.IntFunction;

/**
 * Packs rows into a wide tree of bounding boxes. Each cut halves the rows along the side, of any axis, that leaves the
 * two halves least likely to be hit by an event. No row is copied, and one-sided ranges end up in threshold order.
 */
final class BoxTreeBuilder {
    private static final int ROWS_PER_BLOCK = Node.MAX_ENTRIES;
    private static final int MAX_RUNS = 8;
    private static final int BOXES_JUDGED = 24;
    private static final int BOXES_FOR_DISTRIBUTION = 128;

    private final Boxes boxes;
    private final NodeWriter out;
    private final Distribution[] distributions;
    private final SplittableRandom random = new SplittableRandom(0);
    private final int[] judged = new int[BOXES_JUDGED];
    private final double[] halves;
    private final Ints runEnds;

    BoxTreeBuilder(
            Boxes boxes, List<SampledEvent> sample, IntFunction<Distribution.Places> placesOnAxis, NodeWriter out) {
        this.boxes = boxes;
        this.runEnds = separateByBoundedSides();
        this.out = out;
        this.halves = new double[2 * boxes.width];
        this.distributions = new Distribution[boxes.axes.length];
        for (int column = 0; column < distributions.length; column++) {
            double[] bounds = new double[2 * Math.min(boxes.rows.size(), BOXES_FOR_DISTRIBUTION)];
            for (int i = 0; i < bounds.length; i++) {
                bounds[i] = boxes.side(
                        (int) ((long) (i / 2) * boxes.rows.size() / (bounds.length / 2)), 2 * column + i % 2);
            }
            distributions[column] =
                    new Distribution(boxes.axes[column], sample, bounds, placesOnAxis.apply(boxes.axes[column]));
        }
    }

    /** Returns the position of the root. */
    int build() {
        return node(0, runEnds);
    }

    /**
     * Brings together the boxes that are bounded on the same sides, and returns where each such run ends. One "above"
     * among many "below" would make their hull hold everything. Rare combinations share the last run.
     */
    private Ints separateByBoundedSides() {
        int size = boxes.rows.size();
        int[] counts = new int[1 << boxes.width];
        for (int box = 0; box < size; box++) {
            counts[boxes.boundedSides(box)]++;
        }
        Ints ends = new Ints();
        int end = 0;
        for (int sides = 0; sides < counts.length; sides++) {
            if (counts[sides] * MAX_RUNS >= size) {
                for (int box = end; box < size; box++) {
                    if (boxes.boundedSides(box) == sides) {
                        boxes.swap(box, end++);
                    }
                }
                ends.add(end);
            }
        }
        if (end < size) {
            ends.add(size);
        }
        return ends;
    }

    /** No child takes boxes from two runs. */
    private int node(int from, Ints runEnds) {
        int to = runEnds.items[runEnds.size - 1];
        if (to - from <= ROWS_PER_BLOCK) {
            return out.rows(boxes.rows.subList(from, to));
        }
        // As few levels as will do, all equally wide, with room for the rounding up of each run.
        int blocks = blocksFor(to - from);
        int room = Node.MAX_ENTRIES - (runEnds.size - 1);
        double levels = Math.ceil(Math.log(blocks) / Math.log(room));
        int blocksPerChild = divideUp(blocks, Math.min(room, (int) Math.ceil(Math.pow(blocks, 1 / levels))));
        Ints ends = new Ints();
        for (int run = 0; run < runEnds.size; run++) {
            int start = run == 0 ? from : runEnds.items[run - 1];
            cut(start, runEnds.items[run], divideUp(blocksFor(runEnds.items[run] - start), blocksPerChild), ends);
        }
        int children = ends.size;
        double[] hulls = new double[children * boxes.width];
        int[] positions = new int[children];
        for (int child = 0; child < children; child++) {
            int start = child == 0 ? from : ends.items[child - 1];
            Ints oneRun = new Ints(1);
            oneRun.add(ends.items[child]);
            positions[child] = node(start, oneRun);
            boxes.clear(hulls, child * boxes.width);
            for (int box = start; box < ends.items[child]; box++) {
                boxes.widen(hulls, child * boxes.width, box);
            }
        }
        return out.boxes(boxes.axes, hulls, positions);
    }

    private void cut(int from, int to, int parts, Ints ends) {
        if (parts == 1) {
            ends.add(to);
            return;
        }
        int middle = from + (int) ((long) blocksFor(to - from) * (parts / 2) / parts) * ROWS_PER_BLOCK;
        select(from, to, middle, bestSide(from, to));
        cut(from, middle, parts / 2, ends);
        cut(middle, to, parts - parts / 2, ends);
    }

    private int bestSide(int from, int to) {
        for (int i = 0; i < BOXES_JUDGED; i++) {
            judged[i] = random.nextInt(from, to);
        }
        int best = 0;
        double lowest = Double.MAX_VALUE;
        for (int side = 0; side < boxes.width; side++) {
            sortJudged(side);
            if (boxes.side(judged[0], side) == boxes.side(judged[BOXES_JUDGED - 1], side)) {
                continue;
            }
            boxes.clear(halves, 0);
            boxes.clear(halves, boxes.width);
            for (int i = 0; i < BOXES_JUDGED; i++) {
                boxes.widen(halves, i < BOXES_JUDGED / 2 ? 0 : boxes.width, judged[i]);
            }
            double cost = shareOfEvents(0) + shareOfEvents(boxes.width);
            if (cost < lowest) {
                best = side;
                lowest = cost;
            }
        }
        return best;
    }

    private double shareOfEvents(int half) {
        double share = 1;
        for (int column = 0; column < distributions.length; column++) {
            share *= distributions[column].share(halves[half + 2 * column], halves[half + 2 * column + 1]) + 1e-9;
        }
        return share;
    }

    private void sortJudged(int side) {
        for (int i = 1; i < BOXES_JUDGED; i++) {
            int box = judged[i];
            int j = i;
            for (; j > 0 && boxes.side(judged[j - 1], side) > boxes.side(box, side); j--) {
                judged[j] = judged[j - 1];
            }
            judged[j] = box;
        }
    }

    /** Quickselect: afterwards no box before {@code middle} has a greater side than any from there on. */
    private void select(int from, int to, int middle, int side) {
        int left = from;
        int right = to - 1;
        while (left < right) {
            double pivot = boxes.side(random.nextInt(left, right + 1), side);
            int i = left;
            int j = right;
            while (i <= j) {
                while (boxes.side(i, side) < pivot) {
                    i++;
                }
                while (boxes.side(j, side) > pivot) {
                    j--;
                }
                if (i <= j) {
                    boxes.swap(i++, j--);
                }
            }
            left = j < middle ? i : left;
            right = middle < i ? j : right;
        }
    }

    private static int blocksFor(int rows) {
        return divideUp(rows, ROWS_PER_BLOCK);
    }

    private static int divideUp(int dividend, int divisor) {
        return (dividend + divisor - 1) / divisor;
    }
}
