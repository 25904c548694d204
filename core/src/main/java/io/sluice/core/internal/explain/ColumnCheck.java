package io.sluice.core.internal.explain;

import static java.util.Objects.requireNonNull;

import io.sluice.core.Event;
import io.sluice.core.internal.eval.EventScope;
import io.sluice.core.internal.read.DecimalScanner;
import io.sluice.core.internal.read.EventBatch;
import io.sluice.core.internal.read.FieldColumns;
import io.sluice.core.internal.read.Schema;
import io.sluice.core.internal.value.Instants;
import io.sluice.core.internal.value.Kinds;
import java.util.Collection;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** Feeds a {@link FieldCheck} from the columns that are read for matching anyway. For any thread, while the filters do not change. */
public final class ColumnCheck {
    private static final int ORDERS_PER_BATCH = 1 << 24;

    private final FieldCheck check;
    private final @Nullable FieldTally[] bySlot;

    ColumnCheck(Schema schema, Collection<FieldTally> tallies, FieldCheck check) {
        this.check = check;
        this.bySlot = new FieldTally[schema.slotLimit()];
        tallies.forEach(tally -> bySlot[requireNonNull(schema.find(tally.path)).slot()] = tally);
    }

    /** {@code number} counts the batches, and {@code places} says where an event of this one is, as in "at a.csv:7". */
    public void see(EventBatch batch, FieldColumns columns, long number, IntFunction<String> places) {
        for (int event = 0; event < batch.size() && (batch.isMalformed(event) || addExample(batch, event)); ) {
            event++;
        }
        DecimalScanner numbers = new DecimalScanner();
        for (int event = 0, entry = 0; event < columns.events(); event++) {
            for (int end = columns.endOfEntries(event); entry < end; entry++) {
                int slot = columns.slot(entry);
                FieldTally tally = slot < bySlot.length ? bySlot[slot] : null;
                if (tally == null) {
                    continue;
                }
                int kinds = kindsOf(columns, entry, tally.wanted(), numbers);
                long order = number * ORDERS_PER_BATCH + event;
                if (tally.see(kinds, order)) {
                    tally.show(columns.value(entry), order, places.apply(event));
                }
                if ((kinds & Kind.TEXT.bit) != 0 && tally.nearMisses.isLooking()) {
                    int at = event;
                    tally.nearMisses.see(requireNonNull(Kinds.text(columns.value(entry))), () -> places.apply(at));
                }
            }
        }
    }

    private boolean addExample(EventBatch batch, int event) {
        return check.addExample(() ->
                new EventScope(Event.of(batch.body(event), batch.isRow(event) ? Event.Format.ROW : Event.Format.JSON)));
    }

    /** Text is tried only as the kinds that are wanted. */
    private static int kindsOf(FieldColumns columns, int entry, int wanted, DecimalScanner numbers) {
        return switch (columns.kind(entry)) {
            case FieldColumns.LONG, FieldColumns.DOUBLE -> Kind.NUMBER.bit;
            case FieldColumns.BOOLEAN -> Kind.BOOLEAN.bit;
            case FieldColumns.OBJECT -> Kind.OBJECT.bit;
            case FieldColumns.TEXT, FieldColumns.UNTYPED ->
                Kind.TEXT.bit | (wanted == Kind.TEXT.bit ? 0 : otherKindsOfText(columns, entry, wanted, numbers));
            default -> 0;
        };
    }

    private static int otherKindsOfText(FieldColumns columns, int entry, int wanted, DecimalScanner numbers) {
        byte[] bytes = columns.bytes(entry);
        int from = columns.bytesAt(entry);
        int end = from + columns.bytesLength(entry);
        boolean isUntyped = columns.kind(entry) == FieldColumns.UNTYPED;
        if ((wanted & Kind.INSTANT.bit) != 0 && Instants.parse(bytes, from, end) != Instants.INVALID) {
            return Kind.INSTANT.bit;
        } else if (isUntyped && (wanted & Kind.NUMBER.bit) != 0 && numbers.scan(bytes, from, end, false) == end) {
            return Kind.NUMBER.bit;
        }
        return isUntyped && (wanted & Kind.BOOLEAN.bit) != 0 && Kinds.bool(columns.value(entry)) != null
                ? Kind.BOOLEAN.bit
                : 0;
    }
}
