package io.sluice.broker.internal.store;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Ordered keys and values on a disk. One thread at a time uses it. A read that fails throws {@link
 * java.io.UncheckedIOException}.
 */
public interface KeyValueStore extends AutoCloseable {
    /** Receives the entries of a scan, and returns whether to go on. */
    interface Visitor {
        boolean visit(byte[] key, byte[] value);
    }

    /** The size of the store's files, and the free space on their disk. */
    record Usage(long usedBytes, long freeBytes) {}

    /** Names the store in messages, as in "the data folder /var/lib/sluice". */
    String description();

    /** Whether there is something to open. Nothing is created until {@link #open} is called. */
    boolean exists() throws IOException;

    /** Opens the store, and creates it if need be. After a failed write, opening it again makes it writable. */
    void open() throws IOException;

    /** False before {@link #open}, and after an attempt to open it again has failed. */
    boolean isOpen();

    byte @Nullable [] get(byte[] key);

    /** Visits the keys from {@code from} up to, and without, {@code end}. Both start with the same byte, or end is the next byte alone. */
    void scan(byte[] from, byte[] end, Visitor visitor);

    /** Applies the whole batch or, if it throws, none of it. The batch survives a power cut only after {@link #sync}. */
    void write(MutationBatch batch) throws IOException;

    /** Makes all earlier writes durable. If it throws, nobody knows which of them are. */
    void sync() throws IOException;

    /** Looks at the disk, so it is too slow to call for each write. */
    Usage usage();

    /** Starts to give back the room of deleted entries. Returns false if the last compaction is still running. */
    boolean startCompaction();

    /** A copy with every write so far. It takes as long as writing the buffers to tables. The next opening deletes any that are left. */
    Checkpoint checkpoint() throws IOException;

    /** Syncs, unless a write has failed, and lets go of the files. */
    @Override
    void close() throws IOException;
}
