package io.sluice.broker.internal.metrics;

import io.sluice.client.SluiceException;
import java.util.Locale;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;

/** Counts under a few names that the broker chooses. For any thread. */
public final class LabelledCounter {
    private final Map<String, LongAdder> counts = new ConcurrentHashMap<>();

    /** These are reported from the start, so that a rate sees their first count. */
    LabelledCounter(String... usualNames) {
        Stream.of(usualNames).forEach(name -> add(name, 0));
    }

    public void add(String name, long amount) {
        counts.computeIfAbsent(name, unused -> new LongAdder()).add(amount);
    }

    public void add(SluiceException cause) {
        add(cause.code().name().toLowerCase(Locale.ROOT), 1);
    }

    public SortedMap<String, Long> counts() {
        SortedMap<String, Long> sums = new TreeMap<>();
        counts.forEach((name, count) -> sums.put(name, count.sum()));
        return sums;
    }
}
