package io.sluice.matcher.internal.clustering;

/**
 * Says when building one tree from all rows would pay: once the work that it could have saved has reached its cost.
 * Work is counted in nodes visited and rows checked, not in time, so a busy machine does not set it off.
 */
final class RebuildPolicy {
    private static final long WORK_TO_BUILD_A_ROW = 32;

    /** Enough for the sample to have been renewed, which a small index would otherwise not wait for. */
    private static final long MIN_DRIFT_WORK = (long) Forest.SAMPLE_SIZE * Forest.WORK_BETWEEN_SAMPLES;

    /** What a build costs however few its rows. */
    private static final long WORK_TO_START_A_BUILD = 1 << 14;

    private static final long WORK_PER_EXTRA_TREE = 2;
    private static final long EVENTS_FOR_BASELINE = 2048;

    /** Events that cost this many times what they did just after a build have drifted from the sample. */
    private static final double DRIFT_FACTOR = 2;

    private long baselineEvents;
    private long baselineWork;
    private double avoidableWork;
    private double driftWork;

    void reset() {
        baselineEvents = 0;
        baselineWork = 0;
        avoidableWork = 0;
        driftWork = 0;
    }

    void record(Tree[] trees, int events, long work) {
        if (baselineEvents < EVENTS_FOR_BASELINE) {
            baselineEvents += events;
            baselineWork += work;
        } else {
            driftWork = Math.max(0, driftWork + work - DRIFT_FACTOR * events * baselineWork / baselineEvents);
        }
        // A tree that was built blind, or is one of many, is taken to waste all that it costs.
        boolean makeshift = trees.length > 0 && (trees[0].builtBlind || trees.length > Forest.MAX_TREES / 2);
        avoidableWork += makeshift ? work : (double) events * Math.max(0, trees.length - 1) * WORK_PER_EXTRA_TREE;
    }

    boolean isDue(int rows) {
        long cost = WORK_TO_START_A_BUILD + rows * WORK_TO_BUILD_A_ROW;
        return avoidableWork >= cost || driftWork >= Math.max(MIN_DRIFT_WORK, cost);
    }
}
