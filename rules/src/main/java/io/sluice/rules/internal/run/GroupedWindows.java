package io.sluice.rules.internal.run;

import io.sluice.core.internal.codec.RecordReader;
import io.sluice.rules.internal.state.Address;
import io.sluice.rules.internal.state.Agenda;
import io.sluice.rules.internal.state.State;
import io.sluice.rules.internal.syntax.Aggregate;
import io.sluice.rules.internal.syntax.Clause;
import io.sluice.rules.internal.syntax.Statement;

/** Tumbling, hopping and session windows, and aggregates over the whole input. Each open window is one {@link Summary}. */
final class GroupedWindows implements ClauseOperator {
    /** When the one window over the whole input closes. */
    private static final long END_OF_INPUT = Agenda.NEVER - 1;

    private final Statement statement;
    private final Clause clause;
    private final State state;
    private final RowWriter rows;
    private boolean hasClosedAny;

    GroupedWindows(Statement statement, State state, RowWriter rows) {
        this.statement = statement;
        this.clause = statement.clause();
        this.state = state;
        this.rows = rows;
    }

    @Override
    public void onEvent(Input input) {
        if (clause instanceof Clause.Hopping hopping) {
            long last = lastStart(input);
            long first =
                    last - Math.floorDiv(last + hopping.size() - 1 - input.time, hopping.every()) * hopping.every();
            for (long start = first; start <= last; start += hopping.every()) {
                add(input, start, start + hopping.size());
            }
        } else {
            add(input, 0, clause instanceof Clause.Session session ? input.time + session.gap() : END_OF_INPUT);
        }
    }

    @Override
    public void onTimer(Address cell, long time) {
        Summary window = state.get(cell, this::decode);
        // A session has one timer, which is set again if events have come since.
        if (clause instanceof Clause.Session session && window.lastTime + session.gap() > time) {
            state.agenda.addTimer(window.lastTime + session.gap(), cell);
            return;
        }
        long start = clause instanceof Clause.Hopping ? cell.number() : window.firstTime;
        rows.ofWindow(window.fields, null, window.results(), window.sources, start, time);
        state.remove(cell, window);
        hasClosedAny = true;
        for (Accumulator accumulator : window.accumulators) {
            if (accumulator instanceof DistinctCount distinct) {
                distinct.discard(time);
            }
        }
    }

    @Override
    public boolean addsKey(Input input) {
        return state.find(new Address(Address.Kind.KEY, lastStart(input), input.key), this::decode) == null;
    }

    @Override
    public boolean addsParts(Input input) {
        return statement.aggregates().stream().anyMatch(each -> each.kind() == Aggregate.Kind.COUNT_DISTINCT);
    }

    @Override
    public long finalWatermark(long greatestTime) {
        return END_OF_INPUT;
    }

    /** As in SQL, aggregates with no GROUP BY give a row even for no events. */
    @Override
    public void onEnd() {
        if (clause instanceof Clause.Total && statement.keys().isEmpty() && !hasClosedAny) {
            Summary empty = new Summary(newAccumulators(), Input.NO_VALUES);
            rows.ofWindow(empty.fields, null, empty.results(), empty.sources, 0, 0);
        }
    }

    private long lastStart(Input input) {
        return clause instanceof Clause.Hopping hopping ? input.time - Math.floorMod(input.time, hopping.every()) : 0;
    }

    private void add(Input input, long start, long end) {
        Address address = new Address(Address.Kind.KEY, start, input.key);
        Summary window = state.find(address, this::decode);
        if (window == null) {
            window = new Summary(newAccumulators(), input.fields);
            state.agenda.addTimer(end, address);
        }
        window.add(input);
        state.save(address, window);
    }

    private Summary decode(RecordReader in) {
        return new Summary(newAccumulators(), in);
    }

    private Accumulator[] newAccumulators() {
        Accumulator[] accumulators = new Accumulator[statement.aggregates().size()];
        for (int i = 0; i < accumulators.length; i++) {
            Aggregate.Kind kind = statement.aggregates().get(i).kind();
            accumulators[i] = kind == Aggregate.Kind.COUNT_DISTINCT ? new DistinctCount(state) : Accumulator.of(kind);
        }
        return accumulators;
    }
}
