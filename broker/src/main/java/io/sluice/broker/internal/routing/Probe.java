package io.sluice.broker.internal.routing;

import io.sluice.broker.internal.event.MatchList;
import io.sluice.broker.internal.store.SetName;
import io.sluice.client.SluiceException;
import org.jspecify.annotations.Nullable;

/** Asks which filters of one set some events match. They take turns in the pipeline as others do, and are not published. */
public final class Probe {
    /** Beyond this size of match lists, the later events get no answer. */
    private static final int MAX_BYTES = 256 << 10;

    final SetName set;
    private final @Nullable MatchList[] matches;
    private final @Nullable SluiceException[] refusals;
    private int answered;
    private long bytes;

    Probe(SetName set, int events) {
        this.set = set;
        this.matches = new MatchList[events];
        this.refusals = new SluiceException[events];
    }

    /** How many events, from the first, have an answer. It is at least one. */
    public int answered() {
        return answered;
    }

    /** Null if the event matches nothing. */
    public @Nullable MatchList matches(int event) {
        return matches[event];
    }

    /** Why the event could not be matched, or null. */
    public @Nullable SluiceException refusal(int event) {
        return refusals[event];
    }

    boolean isFull() {
        return bytes >= MAX_BYTES;
    }

    void answer(int event, @Nullable MatchList found, @Nullable SluiceException refusal) {
        if (!isFull()) {
            matches[event] = found;
            refusals[event] = refusal;
            answered = event + 1;
            bytes += found == null ? 0 : found.bytes();
        }
    }
}
