package io.sluice.broker.internal.rule;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.event.Events;
import io.sluice.broker.internal.event.MatchList;
import io.sluice.broker.internal.queue.RuleInput;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.store.MessageReference;
import io.sluice.broker.internal.store.StoredMessage;
import io.sluice.core.internal.read.EventBatch;
import io.sluice.rules.RejectedEventException;
import io.sluice.rules.StateStore;
import io.sluice.rules.internal.run.Input;
import io.sluice.rules.internal.run.InputReader;
import io.sluice.rules.internal.run.RuleLimits;
import io.sluice.rules.internal.run.Run;
import io.sluice.rules.internal.state.State;
import io.sluice.rules.internal.syntax.Statement;
import io.sluice.rules.internal.syntax.StatementParser;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What a rule has in memory while it is at work. It runs ahead of the store by one step. If that step is not committed, all of
 * this is dropped, and loaded again.
 */
final class LoadedRule {
    private static final int REFERENCES_PER_READ = 256;

    /** A longer list of matches is taken as it is stored, since sorting it would hold the store's thread for too long. */
    private static final int MAX_SORTED_MATCHES = 1 << 16;

    // About the heap of the reader and the writer, and of the parsed statement for each of its characters.
    private static final int FIXED_BYTES = 16 << 10;
    private static final int BYTES_PER_CHARACTER = 32;

    /**
     * What one step has done in memory.
     *
     * @param accepted the input's oldest events, which it is done with
     * @param hasMore whether it stopped with work left
     * @param waitingSinceMillis when the oldest event that is left was stored, or 0 if that is not known
     */
    record Step(
            List<MessageReference> accepted,
            List<StepOutput.Outgoing> events,
            boolean hasChanges,
            boolean hasMore,
            long waitingSinceMillis,
            String lastFailure) {}

    final Statement statement;
    final State state;

    private final RuleInput input;
    private final InputReader reader;
    private final StepOutput output;
    private final Run run;
    private long waitingSinceMillis;

    LoadedRule(RuleInput input, StateStore store, RuleLimits limits, Clock clock) {
        this.input = input;
        this.statement = StatementParser.parse(requireNonNull(input.definition().rule()));
        this.state = new State(store);
        this.reader = new InputReader(statement, limits, true);
        this.output = new StepOutput(input, statement, state, limits.maxRowBytes(), clock);
        this.run = new Run(statement, state, limits, output);
    }

    long bytes() {
        return FIXED_BYTES + (long) BYTES_PER_CHARACTER * statement.text().length() + state.cachedBytes();
    }

    /**
     * @param idleWatermark for a rule with TIME BY: how far its watermark has moved for want of events
     * @param nowMillis no event will be stored with an earlier time
     */
    Step step(User owner, StepOutput.Manner manner, long idleWatermark, LongSupplier nowMillis) {
        output.begin(owner, manner);
        long matchesDone = state.totals.matchesDone;
        if (statement.time() != null) {
            run.advanceTo(idleWatermark);
        }
        List<MessageReference> accepted = new ArrayList<>();
        boolean isDone = run.drain() && takeEvents(owner, accepted);
        if (isDone && statement.time() == null && accepted.size() == input.count() && !input.isBackfilling()) {
            run.advanceTo(TimeUnit.MILLISECONDS.toMicros(nowMillis.getAsLong()));
            isDone = run.drain();
        }
        reader.release();
        List<StepOutput.Outgoing> events = output.take();
        boolean hasChanges = !accepted.isEmpty()
                || !events.isEmpty()
                || state.changedBytes() > 0
                || state.totals.matchesDone != matchesDone;
        return new Step(accepted, events, hasChanges, !isDone, waitingSinceMillis, output.lastFailure());
    }

    /** Returns false if the output became full first. */
    private boolean takeEvents(User owner, List<MessageReference> accepted) {
        for (long from = 0; accepted.size() < input.count(); ) {
            List<MessageReference> page =
                    input.read(from, (int) Math.min(REFERENCES_PER_READ, input.count() - accepted.size()));
            ArrayDeque<StoredMessage> ahead = new ArrayDeque<>(0);
            for (int i = 0; i < page.size(); i++) {
                MessageReference reference = page.get(i);
                waitingSinceMillis = reference.timeMillis();
                if (output.isFull()) {
                    return false;
                }
                if (ahead.isEmpty()) {
                    ahead.addAll(input.messages(page.subList(i, page.size())));
                }
                if (!take(reference, ahead.remove(), owner)) {
                    return false;
                }
                accepted.add(reference);
                from = reference.offset() + 1;
                if (!run.drain()) {
                    return false;
                }
            }
            if (page.size() < REFERENCES_PER_READ) {
                break;
            }
        }
        waitingSinceMillis = 0;
        return true;
    }

    /** Returns false if it had to stop among the event's matches. */
    private boolean take(MessageReference reference, StoredMessage message, User owner) {
        EventBatch events = message.events();
        int event = message.event();
        // The right may have been taken away since the event was stored.
        if (!Events.isReadableBy(owner, events, event)
                || (!statement.takesRows() && Lineage.ruleOf(events, event) != null)) {
            state.totals.matchesDone = 0;
            return true;
        }
        try {
            int hops = Lineage.hopsOf(events, event);
            if (hops == Lineage.MAX_HOPS) {
                throw new RejectedEventException(
                        RejectedEventException.Reason.TOO_COSTLY,
                        "the event has come through the limit of " + hops
                                + " rules; some rule may be taking its own rows");
            }
            reader.load(events, event, event + 1);
            if (reader.moveTo(event) && !takeMatches(reference, message, hops)) {
                return false;
            }
        } catch (RejectedEventException e) {
            run.countRejection(e);
            output.reject(message, reference.offset(), String.valueOf(e.getMessage()));
        }
        state.totals.matchesDone = 0;
        return true;
    }

    private boolean takeMatches(MessageReference reference, StoredMessage message, int hops) {
        MatchList matches = input.matches(reference);
        Iterator<@Nullable String> ids = idsOf(matches, state.totals.matchesDone);
        for (boolean isReported = false; ids.hasNext(); ) {
            Input next = reader.input(TimeUnit.MILLISECONDS.toMicros(reference.timeMillis()), ids.next());
            try {
                if (next != null) {
                    run.accept(next.storedAt(reference.offset(), hops));
                }
            } catch (RejectedEventException e) {
                // The limit on keys stops some matches, and not those whose keys are there already.
                if (e.reason() != RejectedEventException.Reason.STATE_FULL) {
                    throw e;
                }
                run.countRejection(e);
                if (!isReported) {
                    output.reject(message, reference.offset(), String.valueOf(e.getMessage()));
                }
                isReported = true;
            }
            state.totals.matchesDone++;
            if (ids.hasNext() && (!run.drain() || output.isFull())) {
                return false;
            }
        }
        return true;
    }

    /** One null, for an event that came through no set. */
    private static Iterator<@Nullable String> idsOf(@Nullable MatchList matches, int skipped) {
        if (matches == null) {
            return Collections.<@Nullable String>singletonList(null).iterator();
        } else if (matches.count() <= MAX_SORTED_MATCHES) {
            return matches.ids().stream()
                    .sorted()
                    .skip(skipped)
                    .<@Nullable String>map(id -> id)
                    .iterator();
        }
        MatchList.Cursor cursor = matches.cursor();
        for (int i = 0; i < skipped; i++) {
            cursor.next();
        }
        return IntStream.range(skipped, matches.count())
                .<@Nullable String>mapToObj(
                        i -> cursor.next() ? UTF_8.decode(cursor.id()).toString() : null)
                .iterator();
    }
}
