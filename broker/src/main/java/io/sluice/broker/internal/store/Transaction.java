package io.sluice.broker.internal.store;

import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.codec.RecordWriter;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The changes of one commit: on disk as a {@link MutationBatch}, and in memory with the steps that undo them. */
public final class Transaction {
    final MutationBatch batch = new MutationBatch();

    /** A client will be told of it, so it is synced first unless there is a sync interval. */
    boolean isAcknowledged;

    /** It is synced whatever the sync interval. */
    boolean mustSync;

    private final KeyValueStore store;

    /** The writes that {@link #get} must see. Null stands for a deletion. */
    private final Map<ByteBuffer, byte @Nullable []> readable = new HashMap<>();

    private final ArrayDeque<Runnable> undoSteps = new ArrayDeque<>();
    private final List<Runnable> afterCommit = new ArrayList<>();
    private final Set<QueueIndex> changedTotals = new LinkedHashSet<>();

    Transaction(KeyValueStore store) {
        this.store = store;
    }

    /** Takes a step that undoes a change in memory. If the commit is refused, the steps run newest first. */
    public void onFailure(Runnable undo) {
        undoSteps.push(undo);
    }

    /** Has it synced before its commit counts as done, whatever the sync interval. */
    public void sync() {
        mustSync = true;
    }

    /** Has it synced as the commit of an acknowledged event is. */
    public void acknowledge() {
        isAcknowledged = true;
    }

    public void afterCommit(Runnable step) {
        afterCommit.add(step);
    }

    /** Call it before changing a queue's totals, which are then written with the commit. */
    void willChange(QueueIndex queue) {
        queue.saveForUndo(this);
        changedTotals.add(queue);
    }

    void put(byte[] key, RecordWriter value) {
        batch.put(key, value.toArray());
    }

    void delete(byte[] key) {
        batch.delete(key);
    }

    /** Puts or, with null, deletes a key that {@link #get} may be asked for before the commit. */
    void set(byte[] key, @Nullable RecordWriter value) {
        byte[] bytes = value == null ? null : value.toArray();
        readable.put(ByteBuffer.wrap(key), bytes);
        if (bytes == null) {
            batch.delete(key);
        } else {
            batch.put(key, bytes);
        }
    }

    @Nullable
    RecordReader get(byte[] key) {
        ByteBuffer wrapped = ByteBuffer.wrap(key);
        byte[] value = readable.containsKey(wrapped) ? readable.get(wrapped) : store.get(key);
        return value == null ? null : Keys.fields(value);
    }

    void writeTotals() {
        changedTotals.forEach(queue -> queue.writeTotals(this));
    }

    void finish(boolean isCommitted) {
        (isCommitted ? afterCommit : undoSteps).forEach(Runnable::run);
    }
}
