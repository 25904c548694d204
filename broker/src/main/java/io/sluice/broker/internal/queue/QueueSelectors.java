package io.sluice.broker.internal.queue;

import static java.util.Objects.requireNonNull;

import java.util.LinkedHashSet;
import java.util.Set;

/** The selectors of one queue's consumers. Each is a stored binding, so that a restart does not change which events are wanted. */
final class QueueSelectors {
    /** With this many that no consumer has, a new one takes the place of the one that has been idle longest. */
    static final int MAX_IDLE = 64;

    final Set<DurableQueue> all = new LinkedHashSet<>();

    /** The longest idle first. */
    final Set<DurableQueue> idle = new LinkedHashSet<>();

    /** The router's version at which the newest took effect. An event that was matched before that has not met them all. */
    long newestVersion;

    /** No unselected event is below this offset. */
    long unselectedFloor;

    static String nameOf(DurableQueue queue, QueueBinding selector) {
        return "$selector:" + queue.id() + ":" + Long.toHexString(selector.fingerprint);
    }

    /** Counts a consumer that comes, with 1, or goes, with -1. */
    static void countUser(DurableQueue selector, int change) {
        selector.selectorUsers += change;
        QueueSelectors selectors = requireNonNull(selector.target).selectors;
        if (selectors != null && selector.selectorUsers > 0) {
            selectors.idle.remove(selector);
        } else if (selectors != null && !selector.isDeleted()) {
            selectors.idle.add(selector);
        }
    }
}
