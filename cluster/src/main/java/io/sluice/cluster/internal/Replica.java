package io.sluice.cluster.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.store.Format1Migration;
import io.sluice.broker.internal.store.KeyValueStore;
import io.sluice.broker.internal.store.LocalCommitLog;
import io.sluice.broker.internal.store.MutationBatch;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * This node's copy of the store. Every node, the leader too, writes to it only by applying committed entries. For any
 * thread: its lock gives the store to one at a time.
 */
final class Replica implements Closeable {
    /** The nodes that the leader adds by itself. The first removal of a node deletes it. */
    static final byte[] FOUNDERS = {'C', 'F'};

    interface Use<T> {
        T of(KeyValueStore store) throws IOException;
    }

    interface FileSwap {
        void run() throws IOException;
    }

    private final KeyValueStore store;
    private final List<byte[]> parts = new ArrayList<>();

    /** Null for a store that has been in no cluster. */
    private volatile @Nullable Position position;

    /** As of the last sync. The log may be dropped up to here. */
    private volatile @Nullable Position synced;

    /** Gets each batch once it is in the store. */
    private volatile @Nullable Consumer<MutationBatch> follower;

    /** When the follower was given the batch that it is busy with. */
    private volatile OptionalLong indexingSince = OptionalLong.empty();

    Replica(KeyValueStore store) {
        this.store = store;
    }

    /** Creates the store if need be. */
    synchronized void open() throws IOException {
        try {
            store.open();
            store.sync();
        } catch (IOException e) {
            throw new IOException("cannot open " + store.description() + ": " + e.getMessage(), e);
        }
        byte[] stored = store.get(Position.KEY);
        position = stored == null ? null : Position.read(stored);
        synced = position;
        parts.clear();
        follower = null;
    }

    /** Does not wait. */
    @Nullable
    Position position() {
        return position;
    }

    /** Does not wait. */
    @Nullable
    Position synced() {
        return synced;
    }

    synchronized <T> T use(Use<T> use) throws IOException {
        return use.of(store);
    }

    /** Makes whatever the store holds the start of a new cluster. */
    synchronized void found(UUID cluster, List<String> founders) throws IOException {
        new Format1Migration(store, new LocalCommitLog(store)).runIfNeeded();
        write(new MutationBatch().put(FOUNDERS, String.join(",", founders).getBytes(UTF_8)), Position.start(cluster));
        sync();
    }

    synchronized List<String> founders() {
        byte[] stored = store.get(FOUNDERS);
        return stored == null ? List.of() : List.of(new String(stored, UTF_8).split(",", -1));
    }

    /** Returns false for an entry of a leadership that had ended by then. Every node leaves out the same ones. */
    synchronized boolean apply(long term, long index, Entry entry) throws IOException {
        Position before = requireNonNull(position);
        if (index <= before.index() || (entry.kind() != Entry.Kind.BEGIN && entry.token() != before.token())) {
            return false;
        }
        switch (entry.kind()) {
            case BEGIN -> {
                parts.clear();
                write(
                        new MutationBatch(),
                        new Position(before.cluster(), term, index, entry.token(), before.commits()));
            }
            case PART -> parts.add(entry.part());
            case LAST_PART -> {
                if (entry.follows() != before.commits()) {
                    throw new Refusal(store.description() + " has " + before.commits()
                            + " commits where the cluster had " + entry.follows()
                            + "; empty it, and the node will copy the cluster's data");
                }
                MutationBatch batch = Entry.batchOf(joinParts(entry.part()));
                write(batch, new Position(before.cluster(), term, index, entry.token(), before.commits() + 1));
                indexingSince = OptionalLong.of(System.nanoTime());
                try {
                    Optional.ofNullable(follower).ifPresent(present -> present.accept(batch));
                } finally {
                    indexingSince = OptionalLong.empty();
                }
            }
            case COMPACT -> store.startCompaction();
        }
        return true;
    }

    /** Nothing is applied between the loading and the first batch that is followed. */
    synchronized void follow(Runnable load, Consumer<MutationBatch> next) {
        load.run();
        follower = next;
    }

    /** False while the store cannot be opened again, as on a full disk. */
    synchronized boolean isOpen() {
        return store.isOpen();
    }

    /** Does not wait. False also after the store has been replaced. */
    boolean isFollowed() {
        return follower != null;
    }

    /** Does not wait. Whether the follower has been busy with one batch since then, as with a load of many filters. */
    boolean isIndexingSince(long nanoTime) {
        return indexingSince.stream().anyMatch(since -> since - nanoTime <= 0);
    }

    /** Ends the following, unless another leadership has begun since the one with this token. */
    synchronized boolean stopFollowingFor(long token) {
        boolean leads = follower != null && requireNonNull(position).token() == token;
        follower = leads ? null : follower;
        return leads;
    }

    synchronized void sync() throws IOException {
        store.sync();
        synced = position;
    }

    /** Closes the store, has its files swapped, and opens it again. */
    synchronized void replace(FileSwap swap) throws IOException {
        close();
        swap.run();
        open();
    }

    @Override
    public synchronized void close() throws IOException {
        follower = null;
        store.close();
    }

    private byte[] joinParts(byte[] last) {
        if (parts.isEmpty()) {
            return last;
        }
        parts.add(last);
        ByteBuffer whole =
                ByteBuffer.allocate(parts.stream().mapToInt(part -> part.length).sum());
        parts.forEach(whole::put);
        parts.clear();
        return whole.array();
    }

    /** Unsynced, since the Raft log has the entry until {@link #sync}. */
    private void write(MutationBatch batch, Position after) throws IOException {
        store.write(batch.put(Position.KEY, after.toBytes()));
        position = after;
    }
}
