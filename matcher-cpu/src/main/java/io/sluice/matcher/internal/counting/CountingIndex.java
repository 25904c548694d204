package io.sluice.matcher.internal.counting;

import io.sluice.core.internal.read.FieldColumns;
import io.sluice.core.internal.util.Ints;
import io.sluice.matcher.internal.store.EventView;
import io.sluice.matcher.internal.store.Row;
import io.sluice.matcher.internal.store.RowIndex;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.agrona.collections.Int2ObjectHashMap;

/**
 * Evaluates each distinct predicate once, and counts down the rows that have it: a row that reaches zero holds.
 * Predicates are found through the event's terms and axes. Negative ones can hold without either, so all are tried.
 */
public final class CountingIndex implements RowIndex {
    /** Counters are bytes, so that they stay in the cache. A row with more predicates is checked whole at zero. */
    private static final int MAX_COUNTED = Byte.MAX_VALUE;

    /** A distinct predicate, and the numbers of the rows that have it. */
    private static final class Posting {
        final int number;
        final int[] predicate;
        final Ints rows = new Ints(1);
        int liveRows;

        Posting(int number, int[] predicate) {
            this.number = number;
            this.predicate = predicate;
        }
    }

    private static final class Tables {
        final List<int[]> rows = new ArrayList<>();
        final List<Posting> postings = new ArrayList<>();
        final Map<java.nio.IntBuffer, Posting> byPredicate = new HashMap<>();
        final Int2ObjectHashMap<List<Posting>> byTerm = new Int2ObjectHashMap<>();
        final Int2ObjectHashMap<List<Posting>> rangesByAxis = new Int2ObjectHashMap<>();
        final List<Posting> negatives = new ArrayList<>();
        final Ints rowsWithoutPredicates = new Ints();
        byte[] predicateCounts = new byte[16];
        int deadRows;
    }

    private Tables tables = new Tables();

    @Override
    public void add(int[] row) {
        int number = tables.rows.size();
        tables.rows.add(row);
        if (number == tables.predicateCounts.length) {
            tables.predicateCounts = Arrays.copyOf(tables.predicateCounts, number * 2);
        }
        forEachCounted(row, posting -> {
            posting.rows.add(number);
            posting.liveRows++;
            tables.predicateCounts[number]++;
        });
        if (tables.predicateCounts[number] == 0) {
            tables.rowsWithoutPredicates.add(number);
        }
    }

    @Override
    public void removed(int[] row) {
        forEachCounted(row, posting -> posting.liveRows--);
        tables.deadRows++;
    }

    @Override
    public void commit() {
        if (tables.deadRows > tables.rows.size() / 2) {
            List<int[]> rows = tables.rows;
            tables = new Tables();
            rows.stream().filter(row -> !Row.isDead(row)).forEach(this::add);
        }
    }

    @Override
    public Search newSearch(Supplier<EventView> views) {
        return new Countdown(views.get());
    }

    private void forEachCounted(int[] row, Consumer<Posting> action) {
        for (int at = Row.FIRST_PREDICATE, count = 0;
                at < row.length && count < MAX_COUNTED;
                at = Row.next(row, at), count++) {
            int[] predicate = Arrays.copyOfRange(row, at, Row.next(row, at));
            action.accept(
                    tables.byPredicate.computeIfAbsent(java.nio.IntBuffer.wrap(predicate), key -> file(predicate)));
        }
    }

    private Posting file(int[] predicate) {
        Posting posting = new Posting(tables.postings.size(), predicate);
        tables.postings.add(posting);
        if (!Row.isPositive(predicate, 0)) {
            tables.negatives.add(posting);
        } else if (Row.isTerms(predicate, 0)) {
            for (int i = 0; i < Row.termCount(predicate, 0); i++) {
                tables.byTerm
                        .computeIfAbsent(Row.term(predicate, 0, i), term -> new ArrayList<>(1))
                        .add(posting);
            }
        } else {
            tables.rangesByAxis
                    .computeIfAbsent(Row.axis(predicate, 0), axis -> new ArrayList<>(1))
                    .add(posting);
        }
        return posting;
    }

    private final class Countdown implements Search {
        private final EventView view;
        private final Ints satisfied = new Ints();
        private final Ints finished = new Ints();
        private byte[] remaining = new byte[0];

        Countdown(EventView view) {
            this.view = view;
        }

        @Override
        public void match(FieldColumns fields, int event, Ints filters, Ints ends) {
            int start = filters.size;
            view.load(fields, event);
            findSatisfied();
            if (remaining.length != tables.predicateCounts.length) {
                remaining = new byte[tables.predicateCounts.length];
            }
            System.arraycopy(tables.predicateCounts, 0, remaining, 0, tables.rows.size());
            finished.size = 0;
            finished.add(tables.rowsWithoutPredicates.items, 0, tables.rowsWithoutPredicates.size);
            for (int i = 0; i < satisfied.size; i++) {
                countDown(tables.postings.get(satisfied.items[i]).rows);
            }
            for (int i = 0; i < finished.size; i++) {
                int[] row = tables.rows.get(finished.items[i]);
                if (tables.predicateCounts[finished.items[i]] == MAX_COUNTED
                        ? view.satisfies(row)
                        : !Row.isDead(row) && view.satisfiesResidual(row)) {
                    filters.add(Row.filter(row));
                }
            }
            filters.sortDistinct(start);
            ends.add(filters.size);
        }

        private void findSatisfied() {
            satisfied.size = 0;
            for (int i = 0; i < view.terms.size; i++) {
                for (Posting posting : tables.byTerm.getOrDefault(view.terms.items[i], List.of())) {
                    satisfied.add(posting.number);
                }
            }
            // A list counts once, however many of its terms the event has.
            satisfied.sortDistinct(0);
            for (int i = 0; i < view.axes.size; i++) {
                tryEach(tables.rangesByAxis.getOrDefault(view.axes.items[i], List.of()));
            }
            tryEach(tables.negatives);
        }

        private void tryEach(List<Posting> postings) {
            for (int i = 0; i < postings.size(); i++) {
                Posting posting = postings.get(i);
                if (posting.liveRows > 0 && view.satisfies(posting.predicate, 0)) {
                    satisfied.add(posting.number);
                }
            }
        }

        private void countDown(Ints rows) {
            byte[] counters = remaining;
            int[] numbers = rows.items;
            for (int i = 0, size = rows.size; i < size; i++) {
                if (--counters[numbers[i]] == 0) {
                    finished.add(numbers[i]);
                }
            }
        }
    }
}
