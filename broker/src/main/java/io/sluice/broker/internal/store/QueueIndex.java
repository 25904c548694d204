package io.sluice.broker.internal.store;

import static java.util.Objects.requireNonNull;

import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.codec.RecordWriter;
import org.jspecify.annotations.Nullable;

/** What memory knows of one queue's references, which are on disk in the order of their offsets. */
public class QueueIndex {
    private static final int HAS_SCHEDULED = 1;
    private static final int HAD_PLAIN_CONSUMER = 2;

    final long id;

    private QueueDefinition definition;

    // The references that have been written.
    private long count;
    private long bytes;

    // The references that are still in the fan-out journal. None of them is below the offset.
    private long journalCount;
    private long journalBytes;
    private long journalFrom;

    /** The offsets of history that are still to be read into it: from the first, up to and without the end. */
    public record Backfill(long from, long end) {}

    private @Nullable Backfill backfill;
    private long watermark;

    /** The part of {@link #bytes} that is in {@link MessageReference#isUnselected} references. */
    private long unselectedBytes;

    private int flags;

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

    public final long unselectedBytes() {
        return unselectedBytes;
    }

    /** Whether it may have events that are to go out of their turn. */
    public final boolean hasScheduled() {
        return (flags & HAS_SCHEDULED) != 0;
    }

    /** For a queue with selectors: whether one of its consumers, present or last known, has none and so wants every event. */
    public final boolean hadPlainConsumer() {
        return (flags & HAD_PLAIN_CONSUMER) != 0;
    }

    public final void setHadPlainConsumer(Transaction transaction, boolean had) {
        if (had != hadPlainConsumer()) {
            transaction.willChange(this);
            flags ^= HAD_PLAIN_CONSUMER;
        }
    }

    /** In a queue with consumers, the events below this offset may have been sent. In a history, they have expired. */
    public final long watermark() {
        return watermark;
    }

    public final boolean mayHaveReferencesFrom(long offset) {
        return count > 0 && offset < readableEnd();
    }

    /** Readers stop here, so that they pass no reference that is still in the journal or in the history. */
    public final long readableEnd() {
        long end = journalCount > 0 ? journalFrom : ceiling;
        return backfill == null ? end : Math.min(end, backfill.from());
    }

    /** Whether references below the offset may still be in the fan-out journal. */
    public final boolean hasJournalledBelow(long offset) {
        return journalCount > 0 && journalFrom < offset;
    }

    /** Null once it has all that it is to get from the history. */
    public final @Nullable Backfill backfill() {
        return backfill;
    }

    public final void setBackfill(Transaction transaction, @Nullable Backfill rest) {
        Backfill before = backfill;
        transaction.willChange(this);
        transaction.onFailure(() -> backfill = before);
        backfill = rest;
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

    /** Is called after each change of {@link #bytes}, and after one is undone. */
    protected void onBytesChanged() {}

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

    final void claimed(MessageReference unselected) {
        unselectedBytes -= unselected.size();
        onBytesChanged();
    }

    final void added(MessageReference reference) {
        unselectedBytes += reference.isUnselected() ? reference.size() : 0;
        flags |= reference.isScheduled() && definition.attributes().keepsSchedules() ? HAS_SCHEDULED : 0;
        extendTo(reference.offset());
        count++;
        bytes += reference.size();
        onBytesChanged();
    }

    final void removed(MessageReference reference) {
        count--;
        bytes -= reference.size();
        unselectedBytes -= reference.isUnselected() ? reference.size() : 0;
        flags &= count() == 0 ? ~HAS_SCHEDULED : ~0;
        onBytesChanged();
    }

    final void addedToJournal(MessageReference reference) {
        extendTo(reference.offset());
        journalFrom = journalCount == 0 ? reference.offset() : journalFrom;
        journalCount++;
        journalBytes += reference.size();
        onBytesChanged();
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
        long[] before = {count, bytes, journalCount, journalBytes, journalFrom, watermark, floor, unselectedBytes, flags
        };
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
            unselectedBytes = before[7];
            flags = (int) before[8];
            onBytesChanged();
        });
    }

    final void load(@Nullable RecordReader totals, long nextOffset) {
        ceiling = nextOffset;
        if (totals != null) {
            count = totals.number();
            bytes = totals.number();
            watermark = totals.number();
            backfill = totals.hasMore() ? new Backfill(totals.number(), totals.number()) : null;
            if (totals.hasMore()) {
                backfill = requireNonNull(backfill).end() == 0 ? null : backfill;
                unselectedBytes = totals.number();
                flags = totals.intNumber();
            }
            onBytesChanged();
        }
    }

    /** A deleted queue disappears with its last reference. */
    final void writeTotals(Transaction transaction) {
        if (kind() == QueueDefinition.Kind.DELETED && count() == 0) {
            transaction.delete(Keys.of(Keys.DEFINITION, id));
            transaction.delete(Keys.of(Keys.TOTALS, id));
        } else {
            RecordWriter totals =
                    Keys.newValue(Keys.TOTALS).number(count).number(bytes).number(watermark);
            boolean isLong = unselectedBytes != 0 || flags != 0;
            if (backfill != null || isLong) {
                totals.number(backfill == null ? 0 : backfill.from()).number(backfill == null ? 0 : backfill.end());
            }
            transaction.put(
                    Keys.of(Keys.TOTALS, id),
                    isLong ? totals.number(unselectedBytes).number(flags) : totals);
        }
    }

    private void extendTo(long offset) {
        floor = count() == 0 ? offset : Math.min(floor, offset);
        ceiling = Math.max(ceiling, offset + 1);
    }
}
