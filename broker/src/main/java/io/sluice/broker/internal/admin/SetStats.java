package io.sluice.broker.internal.admin;

import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.sets.FilterSets;
import io.sluice.broker.internal.sets.FilterSets.SetInfo;
import java.util.Comparator;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.PriorityQueue;

/** Totals over all filter sets, and the largest of those that one user may see, the largest first. */
record SetStats(long sets, long filters, List<SetInfo> largest) {
    static SetStats of(FilterSets sets, User viewer) {
        IntSummaryStatistics sizes =
                sets.list(User.ANYONE, "").mapToInt(SetInfo::filters).summaryStatistics();
        Comparator<SetInfo> bySize =
                Comparator.comparingInt(SetInfo::filters).thenComparing(SetInfo::name, Comparator.reverseOrder());
        PriorityQueue<SetInfo> largest = new PriorityQueue<>(bySize);
        sets.list(viewer, "").forEach(set -> {
            if (largest.add(set) && largest.size() > Snapshot.MAX_NAMES) {
                largest.remove();
            }
        });
        return new SetStats(
                sizes.getCount(),
                sizes.getSum(),
                largest.stream().sorted(bySize.reversed()).toList());
    }
}
