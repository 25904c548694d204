package io.sluice.broker.internal.simulation;

import io.sluice.broker.internal.runtime.Clock;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;

/** Time that moves only when it is told to. */
final class SimulatedClock implements Clock {
    private long elapsedMillis;
    private long wallMillis = 1_800_000_000_000L;
    private long highestWallMillis = wallMillis;
    private long moments;

    /** By moment: each time that the wall clock was given, and those to which it was set back. */
    private final TreeMap<Long, Long> wallTimes = new TreeMap<>(Map.of(0L, wallMillis));

    private final TreeMap<Long, Long> setBacks = new TreeMap<>();

    /** Starts below zero, which {@link System#nanoTime} may too. */
    @Override
    public long nanoTime() {
        return TimeUnit.MILLISECONDS.toNanos(elapsedMillis - 5000);
    }

    @Override
    public long currentTimeMillis() {
        return wallMillis;
    }

    long elapsedMillis() {
        return elapsedMillis;
    }

    /** The latest time that the broker can have read from the wall clock. */
    long highestWallMillis() {
        return highestWallMillis;
    }

    /** The earliest time that the broker can have read from the wall clock since that moment. */
    long lowestWallMillisSince(long moment) {
        return setBacks.tailMap(moment).values().stream()
                .reduce(wallTimes.floorEntry(moment).getValue(), Math::min);
    }

    /** A number that rises with each call, by which the model orders what happens within a millisecond. */
    long moment() {
        return ++moments;
    }

    void advance(long millis) {
        elapsedMillis += millis;
        wallMillis += millis;
        highestWallMillis = Math.max(highestWallMillis, wallMillis);
        wallTimes.put(moment(), wallMillis);
    }

    void setWallClockBack(long millis) {
        wallMillis -= millis;
        wallTimes.put(moment(), wallMillis);
        setBacks.put(moments, wallMillis);
    }
}
