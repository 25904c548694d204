package io.sluice.broker.internal.routing;

import io.sluice.broker.internal.event.MatchList;
import io.sluice.broker.internal.store.SetName;
import io.sluice.client.SluiceException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Asks which filters of one set, or which of some bindings, some events match. They take turns in the pipeline as others do, and are not published. */
public final class Probe {
    /** Beyond this size of match lists, the later events get no answer. */
    private static final int MAX_BYTES = 256 << 10;

    /** What a binding that is found counts for against that size. */
    private static final int BINDING_BYTES = 4;

    /** Null if it asks about bindings. */
    final @Nullable SetName set;

    private final Predicate<Binding> isWanted;
    private final List<Binding> bindings = new ArrayList<>(0);
    private final int[] endsOfBindings;
    private final @Nullable MatchList[] matches;
    private final @Nullable SluiceException[] refusals;
    private int answered;
    private long bytes;

    public static Probe of(SetName set, int events) {
        return new Probe(set, binding -> false, events);
    }

    /** The test runs on the pipeline's collector. */
    public static Probe of(Predicate<Binding> isWanted, int events) {
        return new Probe(null, isWanted, events);
    }

    private Probe(@Nullable SetName set, Predicate<Binding> isWanted, int events) {
        this.set = set;
        this.isWanted = isWanted;
        this.endsOfBindings = new int[events];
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

    /** The wanted bindings that the event matches. */
    public List<Binding> bindings(int event) {
        return bindings.subList(event == 0 ? 0 : endsOfBindings[event - 1], endsOfBindings[event]);
    }

    /** For the event that is answered next. */
    void offer(Binding binding) {
        if (!isFull() && isWanted.test(binding)) {
            bindings.add(binding);
        }
    }

    boolean isFull() {
        return bytes >= MAX_BYTES;
    }

    void answer(int event, @Nullable MatchList found, @Nullable SluiceException refusal) {
        if (!isFull()) {
            matches[event] = found;
            refusals[event] = refusal;
            answered = event + 1;
            endsOfBindings[event] = bindings.size();
            bytes += (long) BINDING_BYTES * bindings(event).size();
            bytes += found == null ? 0 : found.bytes();
        }
    }
}
