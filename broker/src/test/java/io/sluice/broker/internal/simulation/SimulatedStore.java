package io.sluice.broker.internal.simulation;

import static io.sluice.broker.internal.simulation.Violation.require;

import io.sluice.broker.internal.store.Checkpoint;
import io.sluice.broker.internal.store.KeyValueStore;
import io.sluice.broker.internal.store.KeyValueStore.Visitor;
import io.sluice.broker.internal.store.MutationBatch;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Consumer;

/** A key-value store in memory. It knows which writes have been synced, and can go back to any earlier one. */
final class SimulatedStore implements KeyValueStore {
    static final long ROOMY_BYTES = 1L << 40;

    enum Operation {
        OPEN,
        WRITE,
        SYNC
    }

    /** The disk under the store. It makes an operation fail by throwing, and may let other threads run meanwhile. */
    interface Disk {
        void before(Operation operation) throws IOException;

        default void after(Operation operation) {}

        default long freeBytes() {
            return ROOMY_BYTES;
        }

        default void onCompaction() {}
    }

    /** {@code undo} puts back what the write replaced, last step first. */
    private record Write(long atMillis, ArrayDeque<Runnable> undo) {}

    private final TreeMap<byte[], byte[]> entries = new TreeMap<>(Arrays::compareUnsigned);
    private final List<Write> writes = new ArrayList<>();
    private final SimulatedClock clock;
    private Disk disk = operation -> {};
    private Consumer<MutationBatch> observer = batch -> {};
    private int syncedWrites;
    private long liveBytes;
    private long garbageBytes;
    private boolean exists;
    private boolean isOpen;
    private boolean isWritable;

    SimulatedStore(SimulatedClock clock) {
        this.clock = clock;
    }

    void putOn(Disk newDisk) {
        disk = newDisk;
    }

    /** The observer sees each batch just after it has been applied. */
    void observeWrites(Consumer<MutationBatch> newObserver) {
        observer = newObserver;
    }

    /** Writes are numbered from 1, so this is also the number of the last. */
    int writes() {
        return writes.size();
    }

    int syncedWrites() {
        return syncedWrites;
    }

    /** When the oldest write that is not synced was made, or {@link Long#MAX_VALUE}. */
    long unsyncedSinceMillis() {
        return syncedWrites < writes.size() ? writes.get(syncedWrites).atMillis() : Long.MAX_VALUE;
    }

    /** All that it holds, whether it is open or not. */
    NavigableMap<byte[], byte[]> entries() {
        return Collections.unmodifiableNavigableMap(entries);
    }

    Map<byte[], byte[]> entriesOf(char letter) {
        return entries().subMap(new byte[] {(byte) letter}, new byte[] {(byte) (letter + 1)});
    }

    /** Lets go of the store as a process does that dies: nothing is synced. */
    void abandon() {
        isOpen = false;
        isWritable = false;
    }

    /** Loses all but that many writes. Those that are left are on the disk. */
    void rollBackTo(int keptWrites) {
        while (writes.size() > keptWrites) {
            writes.remove(writes.size() - 1).undo().forEach(Runnable::run);
        }
        syncedWrites = keptWrites;
    }

    @Override
    public String description() {
        return "the simulated store";
    }

    @Override
    public boolean exists() {
        return exists;
    }

    @Override
    public void open() throws IOException {
        abandon();
        disk.before(Operation.OPEN);
        exists = true;
        isOpen = true;
        isWritable = true;
    }

    @Override
    public boolean isOpen() {
        return isOpen;
    }

    @Override
    public byte[] get(byte[] key) {
        require(isOpen, "the store is read while it is closed");
        return entries.get(key);
    }

    @Override
    public void scan(byte[] from, byte[] end, Visitor visitor) {
        require(isOpen, "the store is read while it is closed");
        for (Map.Entry<byte[], byte[]> entry : entries.tailMap(from, true).entrySet()) {
            if (Arrays.compareUnsigned(entry.getKey(), end) >= 0 || !visitor.visit(entry.getKey(), entry.getValue())) {
                return;
            }
        }
    }

    @Override
    public void write(MutationBatch batch) throws IOException {
        require(isWritable, "the store is written while it is closed, or was not opened again after a failed write");
        isWritable = false;
        disk.before(Operation.WRITE);
        isWritable = true;
        Write write = new Write(clock.elapsedMillis(), new ArrayDeque<>());
        for (MutationBatch.Mutation mutation : batch.mutations()) {
            if (mutation instanceof MutationBatch.Put put) {
                change(write, put.key(), put.value());
            } else if (mutation instanceof MutationBatch.Delete delete) {
                change(write, delete.key(), null);
            } else if (mutation instanceof MutationBatch.DeleteRange range) {
                List.copyOf(entries.subMap(range.from(), range.end()).keySet())
                        .forEach(key -> change(write, key, null));
            }
        }
        writes.add(write);
        observer.accept(batch);
        disk.after(Operation.WRITE);
    }

    @Override
    public void sync() throws IOException {
        require(isOpen, "the store is synced while it is closed");
        disk.before(Operation.SYNC);
        syncedWrites = writes.size();
        disk.after(Operation.SYNC);
    }

    @Override
    public Usage usage() {
        return new Usage(liveBytes + garbageBytes, disk.freeBytes());
    }

    @Override
    public Checkpoint checkpoint() throws IOException {
        throw new IOException("a simulated store has no files");
    }

    @Override
    public boolean startCompaction() {
        garbageBytes = 0;
        disk.onCompaction();
        return true;
    }

    @Override
    public void close() {
        syncedWrites = isWritable ? writes.size() : syncedWrites;
        abandon();
    }

    private void change(Write write, byte[] key, byte[] value) {
        byte[] before = replace(key, value);
        // Only events count as garbage. RocksDB drops most overwritten counters before they reach a table.
        garbageBytes += key[0] == 'E' ? sizeOf(key, before) : 0;
        write.undo().push(() -> replace(key, before));
    }

    private byte[] replace(byte[] key, byte[] value) {
        byte[] before = value == null ? entries.remove(key) : entries.put(key, value);
        liveBytes += sizeOf(key, value) - sizeOf(key, before);
        return before;
    }

    private static long sizeOf(byte[] key, byte[] value) {
        return value == null ? 0 : key.length + value.length;
    }
}
