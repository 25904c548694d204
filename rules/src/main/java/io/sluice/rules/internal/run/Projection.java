package io.sluice.rules.internal.run;

import static java.util.Objects.requireNonNull;

import io.sluice.core.internal.read.EventBatch;
import io.sluice.rules.RejectedEventException;
import io.sluice.rules.Row;
import io.sluice.rules.internal.state.Totals;
import io.sluice.rules.internal.syntax.Statement;
import org.jspecify.annotations.Nullable;

/** Makes of each event the JSON object that some columns describe. One thread at a time may use it. */
public final class Projection {
    private final InputReader reader;
    private final RowWriter rows;
    private byte @Nullable [] body;

    /** For a statement that is only {@link StatementParser#parseColumns columns}. */
    public Projection(Statement columns, RuleLimits limits) {
        this.reader = new InputReader(columns, limits, true);
        this.rows = new RowWriter(columns, limits, new Totals(), new Output() {
            @Override
            public void onRow(Row row) {
                body = row.body();
            }

            @Override
            public void onFailure(RejectedEventException cause, Sources sources) {
                throw cause;
            }
        });
    }

    /** Throws {@link RejectedEventException} if that is beyond the limits. */
    public byte[] apply(EventBatch events, int event) {
        try {
            reader.load(events, event, event + 1);
            reader.moveTo(event);
            rows.ofEvent(requireNonNull(reader.input(0, null)));
            return requireNonNull(body);
        } finally {
            body = null;
            reader.release();
        }
    }
}
