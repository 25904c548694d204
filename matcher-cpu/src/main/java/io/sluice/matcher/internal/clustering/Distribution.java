package io.sluice.matcher.internal.clustering;

import java.util.Arrays;
import java.util.List;

/**
 * An estimate of where events fall on an axis, for one group of rows. It rests on the sampled events that reach the
 * group. Where those are few, it takes events to lie among the group's bounds as they did among other groups': if
 * prices stay between the alerts below and the alerts above for the symbols that were sampled, they do for the rest.
 */
final class Distribution {
    /** A fallback weighs as much as this many events, but never so little that a region no event has hit looks free. */
    private static final double FALLBACK_AS_EVENTS = 8;

    private static final double MAX_WEIGHT = 0.9;

    /** Where events fell among the bounds of earlier groups, each as the share of the bounds below it. */
    static final class Places {
        private double[] all = new double[16];
        private int count;
        private double[] sorted = {};

        private void add(double place) {
            all = count < all.length ? all : Arrays.copyOf(all, 2 * count);
            all[count++] = place;
        }

        private double[] sorted() {
            if (count > sorted.length + sorted.length / 4) {
                sorted = finiteSorted(Arrays.copyOf(all, count));
            }
            return sorted;
        }
    }

    private final double[] events;
    private final double[] bounds;
    private final double[] places;

    /** Adds this group's events to {@code earlier}. */
    Distribution(int axis, List<SampledEvent> sample, double[] bounds, Places earlier) {
        double[] numbers = new double[sample.size()];
        Arrays.setAll(numbers, i -> sample.get(i).numberOn(axis));
        this.events = finiteSorted(numbers);
        this.bounds = finiteSorted(bounds);
        this.places = earlier.sorted();
        for (double event : events) {
            earlier.add(below(this.bounds, event, true));
        }
    }

    /** The share of events from {@code low} to {@code high}. */
    double share(double low, double high) {
        return low > high ? 0 : eventsBelow(high, true) - eventsBelow(low, false);
    }

    private double eventsBelow(double value, boolean inclusive) {
        if (Double.isInfinite(value)) {
            return value > 0 ? 1 : 0;
        }
        double place = below(bounds, value, inclusive);
        return blend(events, value, inclusive, blend(places, place, inclusive, place));
    }

    private static double blend(double[] observed, double value, boolean inclusive, double fallback) {
        double weight = Math.min(MAX_WEIGHT, observed.length / (observed.length + FALLBACK_AS_EVENTS));
        return weight * below(observed, value, inclusive) + (1 - weight) * fallback;
    }

    /** Reorders its argument. */
    private static double[] finiteSorted(double[] values) {
        int count = 0;
        for (double value : values) {
            if (Double.isFinite(value)) {
                values[count++] = value;
            }
        }
        Arrays.sort(values, 0, count);
        return Arrays.copyOf(values, count);
    }

    /** Interpolates between neighbours, so that narrow ranges still differ. */
    private static double below(double[] sorted, double value, boolean inclusive) {
        int from = 0;
        for (int to = sorted.length; from < to; ) {
            int middle = (from + to) >>> 1;
            if (sorted[middle] < value || (inclusive && sorted[middle] == value)) {
                from = middle + 1;
            } else {
                to = middle;
            }
        }
        if (from == 0 || from == sorted.length) {
            return from == 0 ? 0 : 1;
        }
        double within =
                (value / 2 - sorted[from - 1] / 2) / (sorted[from] / 2 - sorted[from - 1] / 2 + Double.MIN_VALUE);
        return (from + within) / (sorted.length + 1);
    }
}
