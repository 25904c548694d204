package io.sluice.broker.internal.admin;

import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;

/** Keeps the few highest of many items. Of equal ones, it keeps the first. */
final class Ranking<T> {
    private record Ranked<T>(double score, long number, T item) {}

    private final int most;
    private final PriorityQueue<Ranked<T>> lowestFirst = new PriorityQueue<>(
            Comparator.<Ranked<T>>comparingDouble(Ranked::score).thenComparingLong(ranked -> -ranked.number()));
    private long added;

    Ranking(int most) {
        this.most = most;
    }

    void add(T item, double score) {
        if (lowestFirst.size() < most || score > lowestFirst.element().score()) {
            lowestFirst.add(new Ranked<>(score, added++, item));
        }
        if (lowestFirst.size() > most) {
            lowestFirst.remove();
        }
    }

    List<T> highestFirst() {
        return lowestFirst.stream()
                .sorted(lowestFirst.comparator().reversed())
                .map(Ranked::item)
                .toList();
    }
}
