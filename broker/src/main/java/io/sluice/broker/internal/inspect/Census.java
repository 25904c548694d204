package io.sluice.broker.internal.inspect;

import io.sluice.broker.internal.access.User;
import io.sluice.broker.internal.delivery.Interest;
import io.sluice.broker.internal.delivery.Profile;
import io.sluice.broker.internal.hub.Hub;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Set;

/** Totals over all subscriptions, and the largest backlogs. */
final class Census {
    private static final int LARGEST = 20;

    /** A census stands for this many times as long as it took, so that a million subscriptions cost little of a core. */
    private static final int VALIDITY = 20;

    /** One of fewer is taken anew for every request. */
    private static final int WORTH_KEEPING = 10_000;

    private final long[] subscriptions = new long[Profile.Kind.values().length];
    private final long[] backlogEvents = new long[subscriptions.length];
    private final long[] backlogBytes = new long[subscriptions.length];
    private final PriorityQueue<Profile> largest = new PriorityQueue<>(Comparator.comparingLong(Profile::backlogBytes));
    private final long expiresNanos;
    private long unindexed;

    @SuppressWarnings("EnumOrdinal") // A map would box a million times.
    Census(Hub hub) {
        long start = System.nanoTime();
        for (int id = 0, limit = hub.interestLimit(); id < limit; id++) {
            Interest interest = hub.interest(id);
            Profile profile = interest == null ? null : interest.profile();
            if (interest != null && profile != null) {
                subscriptions[profile.kind().ordinal()]++;
                backlogEvents[profile.kind().ordinal()] += profile.backlogEvents();
                backlogBytes[profile.kind().ordinal()] += profile.backlogBytes();
                unindexed += interest.isIndexed() ? 0 : 1;
                if (profile.kind() != Profile.Kind.LIVE && largest.add(profile) && largest.size() > LARGEST) {
                    largest.remove();
                }
            }
        }
        long end = System.nanoTime();
        this.expiresNanos = hub.interestLimit() < WORTH_KEEPING ? end : end + VALIDITY * (end - start);
    }

    boolean hasExpired() {
        return System.nanoTime() - expiresNanos >= 0;
    }

    Map<String, Long> subscriptions() {
        return byKind(subscriptions, true);
    }

    long unindexed() {
        return unindexed;
    }

    Map<String, Long> backlogEvents() {
        return byKind(backlogEvents, false);
    }

    Map<String, Long> backlogBytes() {
        return byKind(backlogBytes, false);
    }

    /** The largest first. */
    List<Profile> largestBacklogs(User viewer) {
        // A name can stand twice for a moment, while its filter is being replaced.
        Set<String> names = new HashSet<>();
        return largest.stream()
                .filter(profile -> profile.isVisibleTo(viewer) && names.add(profile.name()))
                .sorted(Comparator.comparingLong(Profile::backlogBytes).reversed())
                .toList();
    }

    @SuppressWarnings("EnumOrdinal")
    private static Map<String, Long> byKind(long[] totals, boolean withLive) {
        Map<String, Long> named = new LinkedHashMap<>();
        for (Profile.Kind kind : Profile.Kind.values()) {
            if (withLive || kind != Profile.Kind.LIVE) {
                named.put(kind.label, totals[kind.ordinal()]);
            }
        }
        return named;
    }
}
