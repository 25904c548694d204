package io.sluice.rules.internal.run;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;

import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.codec.RecordWriter;
import io.sluice.rules.RejectedEventException;
import io.sluice.rules.internal.state.Address;
import io.sluice.rules.internal.state.Cell;
import io.sluice.rules.internal.state.Key;
import io.sluice.rules.internal.state.State;
import io.sluice.rules.internal.syntax.Clause;
import java.util.NavigableSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** FOLLOWED BY and NOT FOLLOWED BY. Each event that passes WHERE waits in a cell of its own, and its key lists those cells. */
final class Sequences implements ClauseOperator {
    private static final int BYTES_PER_WAITING = 64;

    /** The numbers of a key's waiting events, which rise with their order. */
    private static final class Waiting extends Cell {
        final NavigableSet<Long> numbers = new TreeSet<>();

        static Waiting read(RecordReader in) {
            Waiting waiting = new Waiting();
            for (long number = 0; in.hasMore(); waiting.numbers.add(number)) {
                number += in.number();
            }
            return waiting;
        }

        @Override
        protected long size() {
            return (1L + numbers.size()) * BYTES_PER_WAITING;
        }

        @Override
        protected void write(RecordWriter out) {
            long previous = 0;
            for (long number : numbers) {
                out.number(number - previous);
                previous = number;
            }
        }
    }

    private final Clause.Sequence clause;
    private final State state;
    private final RowWriter rows;
    private final int maxWaiting;

    Sequences(Clause.Sequence clause, State state, RowWriter rows, int maxWaiting) {
        this.clause = clause;
        this.state = state;
        this.rows = rows;
        this.maxWaiting = maxWaiting;
    }

    @Override
    public void onEvent(Input input) {
        follow(input, 0);
    }

    @Override
    public void onTimer(Address cell, long time) {
        // An event that has been followed leaves its timer behind.
        KeptEvent kept = state.find(cell, KeptEvent::read);
        if (kept != null && cell.kind() == Address.Kind.FOLLOWER) {
            state.remove(cell, kept);
            follow(kept.input, kept.progress);
        } else if (kept != null) {
            forget(cell, kept);
            if (clause.isNegated()) {
                rows.ofEvent(kept.input);
            }
        }
    }

    @Override
    public boolean addsKey(Input input) {
        return input.passesWhere && waitingOf(input.key) == null;
    }

    @Override
    public boolean addsParts(Input input) {
        return input.passesWhere;
    }

    @Override
    public void check(Input input) {
        Waiting waiting = input.passesWhere ? waitingOf(input.key) : null;
        if (waiting != null && waiting.numbers.size() >= maxWaiting) {
            throw new RejectedEventException(
                    RejectedEventException.Reason.STATE_FULL,
                    "its key has the limit of " + maxWaiting
                            + " events waiting for a follower; GROUP BY what the two events have in common");
        }
    }

    /** At the end, no follower can come at the greatest time either. */
    @Override
    public long finalWatermark(long greatestTime) {
        return greatestTime + 1;
    }

    /** Shows the event to those that wait after a number, and then lets it wait itself. */
    private void follow(Input input, long after) {
        Waiting waiting = input.mayFollow ? waitingOf(input.key) : null;
        for (Long next = waiting == null ? null : waiting.numbers.higher(after); next != null; ) {
            long number = next;
            Address address = new Address(Address.Kind.PART, number, input.key);
            KeptEvent first = state.get(address, KeptEvent::read);
            if (rows.holds(clause.follower(), first.input, input)) {
                forget(address, first);
                if (!clause.isNegated()) {
                    rows.ofPair(first.input, input);
                }
            }
            next = requireNonNull(waiting).numbers.higher(number);
            if (next != null && rows.isFull()) {
                interrupt(input, number);
                return;
            }
        }
        if (input.passesWhere) {
            await(input);
        }
    }

    /** A timer at the event's own time runs before any later event. */
    private void interrupt(Input input, long progress) {
        Address address = new Address(Address.Kind.FOLLOWER, 0, Key.NONE);
        KeptEvent follower = new KeptEvent(input);
        follower.progress = progress;
        state.save(address, follower);
        state.agenda.addTimer(input.time, address);
    }

    private void await(Input input) {
        Address address = new Address(Address.Kind.PART, state.totals.nextSequence(), input.key);
        Waiting waiting = requireNonNullElseGet(waitingOf(input.key), Waiting::new);
        waiting.numbers.add(address.number());
        state.save(Address.ofKey(input.key), waiting);
        state.save(address, new KeptEvent(input));
        // A follower may come at the very end of the duration, so the timer is just after it.
        state.agenda.addTimer(input.time + clause.within() + 1, address);
    }

    private void forget(Address address, KeptEvent kept) {
        state.remove(address, kept);
        Waiting waiting = requireNonNull(waitingOf(address.key()));
        waiting.numbers.remove(address.number());
        if (waiting.numbers.isEmpty()) {
            state.remove(Address.ofKey(address.key()), waiting);
        } else {
            state.save(Address.ofKey(address.key()), waiting);
        }
    }

    private @Nullable Waiting waitingOf(Key key) {
        return state.find(Address.ofKey(key), Waiting::read);
    }
}
