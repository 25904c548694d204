package io.sluice.matcher.internal.clustering;

import java.util.Arrays;
import java.util.List;

/** An estimate of where events fall on an axis: from sampled events and, to fill the gaps, from the filters' own bounds. */
final class Distribution {
    /** The bounds weigh as much as this many events, but never so little that a region no event has hit looks free. */
    private static final double BOUNDS_AS_EVENTS = 8;

    private static final double MAX_EVENT_WEIGHT = 0.9;

    private final double[] events;
    private final double[] bounds;
    private final double eventWeight;

    Distribution(int axis, List<SampledEvent> sample, double[] bounds) {
        this.events = finiteSorted(
                sample.stream().mapToDouble(event -> event.numberOn(axis)).toArray());
        this.bounds = finiteSorted(bounds);
        this.eventWeight = Math.min(MAX_EVENT_WEIGHT, events.length / (events.length + BOUNDS_AS_EVENTS));
    }

    /** The share of events from {@code low} to {@code high}. */
    double share(double low, double high) {
        return low > high
                ? 0
                : eventWeight * (below(events, high, true) - below(events, low, false))
                        + (1 - eventWeight) * (below(bounds, high, true) - below(bounds, low, false));
    }

    private static double[] finiteSorted(double[] values) {
        return Arrays.stream(values).filter(Double::isFinite).sorted().toArray();
    }

    /** Interpolates between neighbours, so that narrow ranges still differ. */
    private static double below(double[] sorted, double value, boolean inclusive) {
        if (Double.isInfinite(value)) {
            return value > 0 ? 1 : 0;
        }
        int from = 0;
        for (int to = sorted.length; from < to; ) {
            int middle = (from + to) >>> 1;
            if (sorted[middle] < value || (inclusive && sorted[middle] == value)) {
                from = middle + 1;
            } else {
                to = middle;
            }
        }
        double within = from == 0 || from == sorted.length
                ? 0.5
                : (value / 2 - sorted[from - 1] / 2) / (sorted[from] / 2 - sorted[from - 1] / 2 + Double.MIN_VALUE);
        return (from + within) / (sorted.length + 1);
    }
}
