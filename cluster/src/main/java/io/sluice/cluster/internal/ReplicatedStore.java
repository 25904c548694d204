package io.sluice.cluster.internal;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.security.Usage;
import io.sluice.broker.internal.store.Checkpoint;
import io.sluice.broker.internal.store.CommitLog;
import io.sluice.broker.internal.store.KeyValueStore;
import io.sluice.broker.internal.store.MutationBatch;
import io.sluice.broker.internal.store.UnknownCommitException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The store and the commit log, as one core of the broker sees them. Only that core's thread uses it.
 *
 * <p>Many commits, such as consumers' acknowledgements, need not be durable yet. Each would cost a round trip, so they wait
 * here and go with the next that must be. Reads see them meanwhile. A failover loses them, as a power cut does on a single
 * broker.
 */
final class ReplicatedStore implements KeyValueStore, CommitLog {
    private static final int MAX_WAITING_CHANGES = 4096;

    private final Replica replica;

    /** The changes that wait. Null stands for a deletion. */
    private final NavigableMap<byte[], byte @Nullable []> waiting = new TreeMap<>(Arrays::compareUnsigned);

    /** Null while the core follows. */
    private volatile @Nullable Leadership leadership;

    ReplicatedStore(Replica replica) {
        this.replica = replica;
    }

    void lead(Leadership own) {
        leadership = own;
    }

    @Override
    public Outcome commit(MutationBatch batch, boolean isDurable) {
        if (!isDurable && mayWait(batch)) {
            for (MutationBatch.Mutation mutation : batch.mutations()) {
                if (mutation instanceof MutationBatch.Put put) {
                    waiting.put(put.key(), put.value());
                } else if (mutation instanceof MutationBatch.Delete delete) {
                    waiting.put(delete.key(), null);
                }
            }
            return new Done();
        }
        try {
            send(batch);
            return new Done();
        } catch (IOException e) {
            return new Unknown(e);
        }
    }

    @Override
    public byte @Nullable [] get(byte[] key) {
        return waiting.containsKey(key)
                ? waiting.get(key)
                : read(store -> Optional.ofNullable(store.get(key))).orElse(null);
    }

    @Override
    public void scan(byte[] from, byte[] end, Visitor visitor) {
        Merge merge = new Merge(
                Arrays.compareUnsigned(from, end) < 0 ? waiting.subMap(from, end) : Collections.emptySortedMap(),
                visitor);
        read(store -> {
            store.scan(from, end, merge);
            return merge.visitWaitingBefore(end);
        });
    }

    @Override
    public Usage usage() {
        return read(KeyValueStore::usage);
    }

    @Override
    public boolean startCompaction() {
        try {
            send(new MutationBatch());
            boolean hasStarted = replica.use(KeyValueStore::startCompaction);
            if (hasStarted) {
                requireNonNull(leadership).announce(Entry.Kind.COMPACT);
            }
            return hasStarted;
        } catch (IOException e) {
            throw new UnknownCommitException(String.valueOf(e.getMessage()), e);
        }
    }

    @Override
    public Checkpoint checkpoint() throws IOException {
        send(new MutationBatch());
        return replica.use(KeyValueStore::checkpoint);
    }

    @Override
    public String description() {
        return read(KeyValueStore::description);
    }

    @Override
    public boolean exists() {
        return true;
    }

    @Override
    public boolean isOpen() {
        return true;
    }

    /** The replica is open already. */
    @Override
    public void open() {}

    /** What the replica holds is on a majority's disks. */
    @Override
    public void sync() {}

    @Override
    public void write(MutationBatch batch) throws IOException {
        throw new IOException("a node's store changes only through the cluster's log");
    }

    @Override
    public void close() throws IOException {
        Leadership own = leadership;
        if (own != null && !own.isOver()) {
            send(new MutationBatch());
        }
    }

    private boolean mayWait(MutationBatch batch) {
        return waiting.size() + batch.mutations().size() <= MAX_WAITING_CHANGES
                && !requireNonNull(leadership).isOver()
                && batch.mutations().stream().allMatch(ReplicatedStore::isSmall);
    }

    private static boolean isSmall(MutationBatch.Mutation mutation) {
        return mutation instanceof MutationBatch.Delete
                || (mutation instanceof MutationBatch.Put put && put.value().length <= 1024);
    }

    private void send(MutationBatch batch) throws IOException {
        MutationBatch all = new MutationBatch();
        waiting.forEach((key, value) ->
                all.mutations().add(value == null ? new MutationBatch.Delete(key) : new MutationBatch.Put(key, value)));
        all.mutations().addAll(batch.mutations());
        if (!all.mutations().isEmpty()) {
            requireNonNull(leadership).commit(all);
            waiting.clear();
        }
    }

    private <T> T read(Replica.Use<T> use) {
        try {
            return replica.use(store -> {
                Leadership own = leadership;
                if (own != null && !own.ownsStore()) {
                    own.end("another node has taken over");
                    throw new UnknownCommitException("another node has taken over", null);
                }
                if (own != null && !replica.isOpen()) {
                    own.end("the store is closed");
                    throw new UnknownCommitException("the store is closed", null);
                }
                return use.of(store);
            });
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Lays the waiting changes over a scan of the store. */
    private static final class Merge implements Visitor {
        private final Iterator<Map.Entry<byte[], byte @Nullable []>> changes;
        private final Visitor visitor;
        private Map.@Nullable Entry<byte[], byte @Nullable []> next;
        private boolean goesOn = true;

        Merge(SortedMap<byte[], byte @Nullable []> changes, Visitor visitor) {
            this.changes = changes.entrySet().iterator();
            this.visitor = visitor;
            advance();
        }

        @Override
        public boolean visit(byte[] key, byte[] value) {
            // A waiting change to this key is visited in its place, before the next key.
            if (visitWaitingBefore(key) && (next == null || !Arrays.equals(next.getKey(), key))) {
                goesOn = visitor.visit(key, value);
            }
            return goesOn;
        }

        boolean visitWaitingBefore(byte[] key) {
            while (goesOn && next != null && Arrays.compareUnsigned(next.getKey(), key) < 0) {
                byte[] value = next.getValue();
                goesOn = value == null || visitor.visit(next.getKey(), value);
                advance();
            }
            return goesOn;
        }

        private void advance() {
            next = changes.hasNext() ? changes.next() : null;
        }
    }
}
