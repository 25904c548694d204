package io.sluice.broker.internal.admin;

import io.sluice.broker.internal.routing.Binding;
import io.sluice.broker.internal.routing.SetFilter;
import io.sluice.broker.internal.routing.SubscriptionInfo;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.security.User;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Set;

/** Totals over all subscriptions, and the largest backlogs. */
final class SubscriptionStats {
    /** The totals are reused for this many times as long as it took, so that a million subscriptions cost little of a core. */
    private static final int VALIDITY = 20;

    /** Totals over fewer subscriptions are taken anew for every request. */
    private static final int WORTH_KEEPING = 10_000;

    private final long[] subscriptions = new long[SubscriptionInfo.Kind.values().length];
    private final long[] backlogEvents = new long[subscriptions.length];
    private final long[] backlogBytes = new long[subscriptions.length];
    private final PriorityQueue<SubscriptionInfo> largest =
            new PriorityQueue<>(Comparator.comparingLong(SubscriptionInfo::backlogBytes));
    private final long expiresNanos;
    private final Clock clock;
    private long unindexed;
    private long unindexedInSets;

    /** {@code unbound} are the queues that hold events and are no subscription. */
    @SuppressWarnings("EnumOrdinal") // A map would box a million times.
    SubscriptionStats(RunningEngine engine, List<SubscriptionInfo> unbound, Clock clock) {
        this.clock = clock;
        long start = clock.nanoTime();
        for (int id = 0, limit = engine.idLimit(); id < limit; id++) {
            Binding binding = engine.binding(id);
            SubscriptionInfo info = binding == null ? null : binding.info();
            if (binding != null && info != null) {
                subscriptions[info.kind().ordinal()]++;
                unindexed += binding.isIndexed() ? 0 : 1;
                if (!binding.sharesBacklog()) {
                    addBacklog(info);
                }
            } else if (binding instanceof SetFilter && !binding.isIndexed()) {
                unindexedInSets++;
            }
        }
        unbound.forEach(this::addBacklog);
        long end = clock.nanoTime();
        this.expiresNanos = engine.idLimit() < WORTH_KEEPING ? end : end + VALIDITY * (end - start);
    }

    boolean hasExpired() {
        return clock.nanoTime() - expiresNanos >= 0;
    }

    Map<String, Long> subscriptions() {
        return byKind(subscriptions, true);
    }

    long unindexed() {
        return unindexed;
    }

    /** Includes the filters of a load that has not ended, since they too are tried on every event. */
    long unindexedInSets() {
        return unindexedInSets;
    }

    Map<String, Long> backlogEvents() {
        return byKind(backlogEvents, false);
    }

    Map<String, Long> backlogBytes() {
        return byKind(backlogBytes, false);
    }

    /** The largest first. */
    List<SubscriptionInfo> largestBacklogs(User viewer) {
        // A name can stand twice for a moment, while its filter is being replaced.
        Set<String> names = new HashSet<>();
        return largest.stream()
                .filter(info -> info.isVisibleTo(viewer) && names.add(info.name()))
                .sorted(Comparator.comparingLong(SubscriptionInfo::backlogBytes).reversed())
                .toList();
    }

    @SuppressWarnings("EnumOrdinal")
    private void addBacklog(SubscriptionInfo info) {
        backlogEvents[info.kind().ordinal()] += info.backlogEvents();
        backlogBytes[info.kind().ordinal()] += info.backlogBytes();
        if (info.kind() != SubscriptionInfo.Kind.LIVE && largest.add(info) && largest.size() > Snapshot.MAX_NAMES) {
            largest.remove();
        }
    }

    @SuppressWarnings("EnumOrdinal")
    private static Map<String, Long> byKind(long[] totals, boolean withLive) {
        Map<String, Long> named = new LinkedHashMap<>();
        for (SubscriptionInfo.Kind kind : SubscriptionInfo.Kind.values()) {
            if (withLive || kind != SubscriptionInfo.Kind.LIVE) {
                named.put(kind.label, totals[kind.ordinal()]);
            }
        }
        return named;
    }
}
