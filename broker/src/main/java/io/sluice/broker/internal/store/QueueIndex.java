package io.sluice.broker.internal.store;

import io.sluice.broker.internal.codec.RecordReader;
import org.jspecify.annotations.Nullable;

/** What memory knows of one queue's references, which are on disk in the order of their offsets. */
public class QueueIndex {
    final long id;

    private QueueDefinition definition;

    // The references that have been written.
    private long count;
    private long bytes;

    // The references that are still in the fan-out journal. None of them is below the offset.
    private long journalCount;
    private long journalBytes;
    private long journalFrom;

    private long watermark;

    // No reference is below the floor, or at or above the ceiling. They spare scans over what has been deleted.
    private long floor;
    private long ceiling;

    private boolean isSavedForUndo;

    protected QueueIndex(long id, QueueDefinition definition) {
        this.id = id;
        this.definition = definition;
    }

    public final long id() {
        return id;
    }

    public final QueueDefinition definition() {
        return definition;
    }

    public final QueueDefinition.Kind kind() {
        return definition.kind();
    }

    public final long count() {
        return count + journalCount;
    }

    public final long bytes() {
        return bytes + journalBytes;
    }

    /** In a queue with consumers, the events below this offset may have been sent. In a history, they have expired. */
    public final long watermark() {
        return watermark;
    }

    public final boolean mayHaveReferencesFrom(long offset) {
        return count > 0 && offset < readableEnd();
    }

    /** Readers stop here, so that they pass no reference that is still in the journal. */
    public final long readableEnd() {
        return journalCount > 0 ? journalFrom : ceiling;
    }

    /** For a caller that knows that the queue has no reference below the offset. */
    public final void raiseFloor(long offset) {
        floor = Math.max(floor, offset);
    }

    public final void raiseWatermark(Transaction transaction, long offset) {
        if (offset > watermark) {
            transaction.willChange(this);
            watermark = offset;
        }
    }

    final long floor() {
        return floor;
    }

    /** The definition is synced with its commit, whatever the sync interval. */
    final void define(Transaction transaction, QueueDefinition next) {
        QueueDefinition before = definition;
        transaction.onFailure(() -> definition = before);
        definition = next;
        transaction.put(Keys.of(Keys.DEFINITION, id), next.write());
        transaction.mustSync = true;
    }

    final void added(MessageReference reference) {
        extendTo(reference.offset());
        count++;
        bytes += reference.size();
    }

    final void removed(MessageReference reference) {
        count--;
        bytes -= reference.size();
    }

    final void addedToJournal(MessageReference reference) {
        extendTo(reference.offset());
        journalFrom = journalCount == 0 ? reference.offset() : journalFrom;
        journalCount++;
        journalBytes += reference.size();
    }

    final void movedFromJournal(MessageReference reference) {
        count++;
        bytes += reference.size();
        journalCount--;
        journalBytes -= reference.size();
        journalFrom = reference.offset() + 1;
    }

    /** Has the figures restored if the transaction fails. Only the first call in a transaction does anything. */
    final void saveForUndo(Transaction transaction) {
        if (isSavedForUndo) {
            return;
        }
        isSavedForUndo = true;
        long[] before = {count, bytes, journalCount, journalBytes, journalFrom, watermark, floor};
        transaction.afterCommit(() -> isSavedForUndo = false);
        transaction.onFailure(() -> {
            isSavedForUndo = false;
            count = before[0];
            bytes = before[1];
            journalCount = before[2];
            journalBytes = before[3];
            journalFrom = before[4];
            watermark = before[5];
            floor = before[6];
        });
    }

    final void load(@Nullable RecordReader totals, long nextOffset) {
        ceiling = nextOffset;
        if (totals != null) {
            count = totals.number();
            bytes = totals.number();
            watermark = totals.number();
        }
    }

    /** A deleted queue disappears with its last reference. */
    final void writeTotals(Transaction transaction) {
        if (kind() == QueueDefinition.Kind.DELETED && count() == 0) {
            transaction.delete(Keys.of(Keys.DEFINITION, id));
            transaction.delete(Keys.of(Keys.TOTALS, id));
        } else {
            transaction.put(
                    Keys.of(Keys.TOTALS, id),
                    Keys.newValue(Keys.TOTALS).number(count).number(bytes).number(watermark));
        }
    }

    private void extendTo(long offset) {
        floor = count() == 0 ? offset : floor;
        ceiling = Math.max(ceiling, offset + 1);
    }
}
