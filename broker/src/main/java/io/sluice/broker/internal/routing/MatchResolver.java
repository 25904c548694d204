package io.sluice.broker.internal.routing;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.event.Events;
import io.sluice.broker.internal.event.MessageProperties;
import io.sluice.client.SluiceException;
import io.sluice.core.internal.match.Matches;
import io.sluice.core.internal.read.EventBatch;
import io.sluice.core.internal.util.MemoryPool;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Turns the pipeline's matches, which are ids and may be unconfirmed, into the bindings of a {@link MatchedBatch}. */
final class MatchResolver {
    private static final int MATCH_LIST_BYTES_PER_TURN = 4 << 20;

    private static final int MATCHES_TOUCHED_AT_ONCE = 128;

    private final FilterPipeline pipeline;
    private final BackgroundEvaluator evaluator;
    private final SetMatcher sets;
    private final MemoryPool matchingMemory;

    /** Keeps the compiler from removing the loads of {@link #touch}. */
    @SuppressWarnings("UnusedVariable")
    private int touched;

    /** Whether the current event is one of the broker's own. */
    private boolean isSystem;

    private boolean isTemporary;

    MatchResolver(FilterPipeline pipeline, BackgroundEvaluator evaluator, SetMatcher sets, MemoryPool matchingMemory) {
        this.sets = sets;
        this.pipeline = pipeline;
        this.evaluator = evaluator;
        this.matchingMemory = matchingMemory;
    }

    /**
     * Adds events until one is unconfirmed, or they are as much as one turn may bring the store or the outboxes.
     *
     * @return the confirmation that must be evaluated before the batch goes on, or null
     */
    @Nullable
    Confirmation resolve(Turn turn, Matches matches, MatchedBatch into) {
        boolean mayCut = turn.batch().kind() != PublishBatch.Kind.ATOMIC;
        EventBatch read = requireNonNull(turn.events);
        int touchedTo = 0;
        for (int event = matches.firstEvent(); event < matches.endOfEvents(); event++) {
            if (mayCut && isEnough(into)) {
                return null;
            }
            if (read.isRepaired(event) || read.isMalformed(event)) {
                into.noteFlawedBody(read.isRepaired(event));
            }
            isSystem = MessageProperties.isSystem(read, event);
            isTemporary = Events.isTemporary(read, event);
            if (matches.isOversized(event)) {
                refuse(into, BackgroundEvaluator.tooLarge(matchingMemory));
            } else if (matches.isConfirmed(event)) {
                for (int match = matches.firstMatch(event), end = matches.endOfMatches(event); match < end; match++) {
                    touchedTo = match < touchedTo ? touchedTo : touch(matches, match);
                    addMatch(into, pipeline.binding(matches.id(match)));
                }
                endEvent(into);
            } else {
                Confirmation needed = resolveUnconfirmed(turn, matches, event, into);
                if (needed != null) {
                    // A later event may only have been short of what the earlier ones used, so it first gets a turn of
                    // its own.
                    return event == 0 ? needed : null;
                }
            }
        }
        return null;
    }

    /** Loads the next bindings in one short loop, where their cache misses overlap. Returns where it stopped. */
    private int touch(Matches matches, int from) {
        int to = Math.min(matches.size(), from + MATCHES_TOUCHED_AT_ONCE);
        int sum = 0;
        for (int match = from; match < to; match++) {
            sum += pipeline.binding(matches.id(match)) instanceof SetFilter filter ? filter.touch() : 0;
        }
        touched = sum;
        return to;
    }

    private @Nullable Confirmation resolveUnconfirmed(Turn turn, Matches matches, int event, MatchedBatch into) {
        PublishBatch batch = turn.batch();
        Confirmation confirmation = batch.confirmation != null && batch.confirmation.event == turn.first + event
                ? batch.confirmation
                : new Confirmation(batch.events(), turn.first + event, evaluator);
        List<Binding> candidates = IntStream.range(matches.firstMatch(event), matches.endOfMatches(event))
                .mapToObj(match -> pipeline.binding(matches.id(match)))
                .toList();
        if (!confirmation.decides(candidates)) {
            return confirmation;
        }
        SluiceException refusal = confirmation.refusal();
        if (refusal != null) {
            refuse(into, refusal);
        } else {
            candidates.stream().filter(confirmation::matches).forEach(binding -> addMatch(into, binding));
            endEvent(into);
        }
        return null;
    }

    private static boolean isEnough(MatchedBatch matched) {
        return matched.matchListBytes() > MATCH_LIST_BYTES_PER_TURN
                || (matched.needsStore() && matched.storeCost() > 2 * FairScheduler.STORE_COST_PER_TURN);
    }

    private void addMatch(MatchedBatch into, Binding binding) {
        if ((isSystem && !binding.namesSystem()) || (isTemporary && !binding.ownsTemporary())) {
            return;
        }
        Probe probe = into.batch().probe;
        if (probe != null && probe.set == null) {
            probe.offer(binding);
        } else if (binding instanceof SetFilter filter) {
            sets.add(filter);
        } else if (probe == null) {
            into.addMatch(binding);
        }
    }

    private void endEvent(MatchedBatch into) {
        Probe probe = into.batch().probe;
        SluiceException refusal = null;
        if (probe == null) {
            refusal = sets.endEvent(into);
        } else if (probe.set == null) {
            probe.answer(into.endOfEvents(), null, null);
        } else {
            sets.endProbe(probe, into.endOfEvents());
        }
        if (refusal == null) {
            into.endEvent();
        } else {
            into.refuseEvent(refusal);
        }
    }

    private static void refuse(MatchedBatch into, SluiceException cause) {
        Probe probe = into.batch().probe;
        if (probe != null) {
            probe.answer(into.endOfEvents(), null, cause);
        }
        into.refuseEvent(cause);
    }
}
