package io.sluice.cli.internal.query;

import io.sluice.cli.internal.io.Failure;
import io.sluice.cli.internal.io.Stderr;
import io.sluice.cli.internal.report.Figures;
import io.sluice.core.internal.read.EventBatch;
import io.sluice.core.internal.read.FieldColumns;
import io.sluice.core.internal.read.Schema;
import io.sluice.core.internal.util.Ints;
import io.sluice.core.internal.value.Value;
import io.sluice.rules.RejectedEventException;
import io.sluice.rules.internal.run.Input;
import io.sluice.rules.internal.run.InputReader;
import io.sluice.rules.internal.run.RuleLimits;
import io.sluice.rules.internal.run.Run;
import io.sluice.rules.internal.state.State;
import io.sluice.rules.internal.syntax.Statement;
import io.sluice.stream.Farm;
import io.sluice.stream.Pipeline;
import io.sluice.stream.RunningPipeline;
import io.sluice.stream.Stage;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A statement at work on batches of events. Workers read them and test WHERE. The collector keeps the state, and prints. */
public final class Query implements AutoCloseable {
    private static final int MAX_REPORTS = 20;

    /** The state is estimated, and the collector needs room to work in. */
    private static final double SHARE_OF_HEAP = 0.45;

    /** Some consecutive events. */
    public interface Batch {
        EventBatch events();

        default int firstEvent() {
            return 0;
        }

        default int endOfEvents() {
            return events().size();
        }

        /** The event's time, unless the statement has a TIME BY. */
        default long arrivalMicros(int event) {
            return 0;
        }

        /** The ids of the filters in the statement's set that the event matched. */
        List<String> matches(int event);

        /** Names the event in a message. */
        String place(int event);

        /** Sees the fields that were read, on any thread. */
        default void onRead(FieldColumns columns) {}

        /** Is asked of every event in order, and reports one that cannot be used. */
        default boolean isGood(int event) {
            return true;
        }
    }

    /** For each place: the event, and either its input or why it has none. */
    private static final class Read {
        final Batch batch;
        final Ints events = new Ints();
        final List<Object> results = new ArrayList<>();

        Read(Batch batch) {
            this.batch = batch;
        }

        void add(int event, @Nullable Object result) {
            if (result != null) {
                events.add(event);
                results.add(result);
            }
        }
    }

    private final Statement statement;
    private final RuleLimits limits =
            RuleLimits.ofState((long) (Runtime.getRuntime().maxMemory() * SHARE_OF_HEAP));
    private final State state = new State(null);
    private final RowPrinter printer;
    private final Run run;
    private final List<InputReader> readers;
    private final RunningPipeline<Batch> flow;

    // These belong to the collector until it has completed.
    private long events;
    private long rejected;

    /** With {@code isFiltered}, all events have passed the statement's filter. */
    public Query(Statement statement, boolean isFiltered, int threads, boolean showsTopics) {
        this.statement = statement;
        this.printer = new RowPrinter(showsTopics);
        this.run = new Run(statement, state, limits, printer);
        this.readers = Stream.generate(() -> new InputReader(statement, limits, isFiltered))
                .limit(threads)
                .toList();
        Farm<Batch, Read> farm = Farm.onDemand(threads, worker -> Stage.map(batch -> read(batch, readers.get(worker))));
        this.flow = Pipeline.of(farm).start("sluice-query", this::collect);
    }

    /** The fields that are read. They have the same slots on every worker. */
    public Schema schema() {
        return readers.get(0).schema();
    }

    /** Waits for room. */
    public void put(Batch batch) {
        flow.put(batch);
    }

    /** Ends the input, and prints the last rows. Says whether every event could be taken, and every row made. */
    public boolean finish() {
        flow.end();
        flow.completion().join();
        run.finish();
        printer.flush();
        if (state.totals.keys > 0 && statement.clause().isAbsence()) {
            Stderr.line("nothing is given for " + Figures.counted(state.totals.keys, "key")
                    + " whose wait had not ended at " + new Value.Time(state.totals.greatestTime).toInstant()
                    + ", the time of the last event that the statement took");
        }
        if (rejected > 1) {
            String lateness = run.latenessForAll();
            Stderr.line("in all, " + Figures.counted(rejected, "event") + " were left out"
                    + (lateness == null
                            ? ""
                            : "; " + lateness + " would take all the late ones, as would sorting them by time"));
        }
        return rejected == 0 && state.totals.failed == 0;
    }

    /** Once it has finished. */
    public long events() {
        return events;
    }

    /** Once it has finished. */
    public long rows() {
        return state.totals.rows;
    }

    @Override
    public void close() {
        flow.close();
    }

    private Read read(Batch batch, InputReader reader) {
        Read read = new Read(batch);
        batch.onRead(reader.load(batch.events(), batch.firstEvent(), batch.endOfEvents()));
        for (int event = batch.firstEvent(); event < batch.endOfEvents(); event++) {
            if (!reader.moveTo(event)) {
                continue;
            }
            try {
                if (statement.source().set() == null) {
                    read.add(event, reader.input(batch.arrivalMicros(event), null));
                } else {
                    for (String match : batch.matches(event).stream().sorted().toList()) {
                        read.add(event, reader.input(batch.arrivalMicros(event), match));
                    }
                }
            } catch (RejectedEventException e) {
                read.add(event, e);
            }
        }
        return read;
    }

    private void collect(Read read) {
        Batch batch = read.batch;
        for (int event = batch.firstEvent(), next = 0; event < batch.endOfEvents(); event++) {
            boolean isGood = batch.isGood(event);
            events += isGood ? 1 : 0;
            for (; next < read.events.size && read.events.items[next] == event; next++) {
                isGood = isGood && take(read.results.get(next), batch, event);
            }
        }
        printer.flush();
    }

    private boolean take(Object result, Batch batch, int event) {
        try {
            if (result instanceof RejectedEventException unreadable) {
                throw unreadable;
            }
            run.accept((Input) result);
            run.drain();
            return true;
        } catch (RejectedEventException e) {
            if (e.reason() == RejectedEventException.Reason.STATE_FULL) {
                printer.flush();
                throw new Failure(
                        Failure.FAILED,
                        batch.place(event) + ": stopped: " + e.getMessage()
                                + ", a share of the heap; give Java more with JAVA_OPTS=-Xmx16g, or use a live rule, whose state is on disk");
            }
            if (++rejected <= MAX_REPORTS) {
                Stderr.line(batch.place(event) + ": " + e.getMessage());
            }
            return false;
        }
    }
}
