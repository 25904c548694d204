package io.sluice.core.internal.match;

import java.util.BitSet;
import java.util.function.IntPredicate;

/**
 * The matches of consecutive events of a job. A job with very many matches gives several of these, to bound memory.
 * Matches are numbered from 0, event after event, and an event's are in ascending order of id, without repeats.
 */
public final class Matches {
    /** An engine ends a slice soon after it has this many matches. */
    public static final int SLICE_SIZE = 1 << 16;

    private static final BitSet NO_EVENTS = new BitSet(0);

    final Job job;

    private final int firstEvent;
    private final int[] ends;
    private final int[] ids;
    private final boolean isLast;
    private final BitSet unconfirmed;
    private final BitSet oversized;

    /** {@code ends} holds, for each event from {@code firstEvent} on, where its ids end. */
    public Matches(Job job, int firstEvent, int[] ends, int[] ids) {
        this(
                job,
                firstEvent,
                ends,
                ids,
                firstEvent + ends.length == job.events().size(),
                NO_EVENTS,
                NO_EVENTS);
    }

    /** For a job with an {@link Allowance}. The bits are numbered as the job's events are. */
    public Matches(
            Job job, int firstEvent, int[] ends, int[] ids, boolean isLast, BitSet unconfirmed, BitSet oversized) {
        this.isLast = isLast;
        this.unconfirmed = unconfirmed;
        this.oversized = oversized;
        this.job = job;
        this.firstEvent = firstEvent;
        this.ends = ends;
        this.ids = ids;
    }

    public int firstEvent() {
        return firstEvent;
    }

    public int endOfEvents() {
        return firstEvent + ends.length;
    }

    public int firstMatch(int event) {
        return event == firstEvent ? 0 : endOfMatches(event - 1);
    }

    public int endOfMatches(int event) {
        return ends[event - firstEvent];
    }

    /** The number of matches of all the events. */
    public int size() {
        return ends.length == 0 ? 0 : ends[ends.length - 1];
    }

    public int id(int match) {
        return ids[match];
    }

    /** The ids by match, for a caller that reads many. It may be longer than {@link #size}. */
    public int[] ids() {
        return ids;
    }

    /** Whether this slice ends its job. If the job's {@link Allowance} is spent, events may be left after it. */
    public boolean isLast() {
        return isLast;
    }

    /** False if the event's ids may include filters whose residual was skipped. */
    public boolean isConfirmed(int event) {
        return !unconfirmed.get(event);
    }

    /** Whether the values that filters name in this event need more than the whole memory pool. It then has no matches. */
    public boolean isOversized(int event) {
        return oversized.get(event);
    }

    void retainIds(IntPredicate keep) {
        int kept = 0;
        int match = 0;
        for (int event = 0; event < ends.length; event++) {
            for (; match < ends[event]; match++) {
                if (keep.test(ids[match])) {
                    ids[kept++] = ids[match];
                }
            }
            ends[event] = kept;
        }
    }
}
