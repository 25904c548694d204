package io.sluice.cluster.internal;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.replication.ClusterSettings;
import io.sluice.broker.internal.runtime.Log;
import io.sluice.broker.internal.store.Checkpoint;
import io.sluice.broker.internal.store.KeyValueStore;
import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.codec.RecordWriter;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** The leader's side of a {@link CheckpointCopy}. Each node has one loan at most. For any thread. */
final class CheckpointLender implements AutoCloseable {
    static final int CHUNK_BYTES = 1 << 20;

    /** How long a loan lasts after its last use. Until then the log keeps what the borrower has yet to apply. */
    private static final long LOAN_NANOS = TimeUnit.MINUTES.toNanos(1);

    /** It throws unless this node has been elected. */
    interface Voters {
        List<String> get() throws IOException;
    }

    /** Commits an entry. It throws unless this node leads a majority. */
    interface Barrier {
        void pass() throws IOException;
    }

    private record Loan(long id, Checkpoint checkpoint, AtomicLong index, AtomicLong usedAt) {}

    private final Replica replica;
    private final Voters voters;
    private final Barrier barrier;
    private final Map<String, Loan> loans = new ConcurrentHashMap<>();

    CheckpointLender(Replica replica, Voters voters, Barrier barrier) {
        this.voters = voters;
        this.replica = replica;
        this.barrier = barrier;
    }

    /**
     * For a borrower without its log, the checkpoint follows a commit that the borrower had no part in. So it holds all
     * that the borrower may have acknowledged before it lost its disk, and the borrower may vote again. One that is
     * merely behind waits for no commit, since the majority may depend on it.
     */
    byte[] lend(byte[] request) throws IOException {
        RecordReader in = new RecordReader(request);
        String node = in.text();
        boolean hasLog = in.flag();
        if (!loans.containsKey(node) && loans.size() >= ClusterSettings.MAX_NODES) {
            throw new IOException("too many nodes are copying at once");
        }
        List<String> members = voters.get();
        if (!hasLog) {
            barrier.pass();
        }
        long index = requireNonNull(replica.position()).index();
        Loan loan = new Loan(
                ThreadLocalRandom.current().nextLong(Long.MAX_VALUE),
                replica.use(KeyValueStore::checkpoint),
                new AtomicLong(index),
                new AtomicLong(System.nanoTime()));
        delete(loans.put(node, loan));
        RecordWriter answer = PeerStatus.writeList(new RecordWriter().number(loan.id), members);
        loan.checkpoint.files().forEach((name, size) -> answer.text(name).number(size));
        return answer.toArray();
    }

    byte[] read(byte[] request) throws IOException {
        RecordReader in = new RecordReader(request);
        return use(in).checkpoint.read(in.text(), in.number(), CHUNK_BYTES);
    }

    byte[] takeBack(byte[] request) throws IOException {
        delete(use(new RecordReader(request)));
        return new byte[0];
    }

    /** Ends the loans that have run out or whose borrower has caught up. Returns how far the log may be trimmed. */
    long expire(ToLongFunction<String> appliedBy, long commitIndex) {
        loans.forEach((node, loan) -> {
            long applied = appliedBy.applyAsLong(node);
            loan.index.accumulateAndGet(applied, Math::max);
            if ((applied >= commitIndex || System.nanoTime() - loan.usedAt.get() > LOAN_NANOS)
                    && loans.remove(node, loan)) {
                delete(loan);
            }
        });
        return loans.values().stream()
                .mapToLong(loan -> loan.index.get() - 1)
                .min()
                .orElse(Long.MAX_VALUE);
    }

    @Override
    public void close() {
        loans.keySet().forEach(node -> delete(loans.remove(node)));
    }

    private Loan use(RecordReader request) throws IOException {
        Loan loan = loans.get(request.text());
        if (loan == null || loan.id != request.number()) {
            throw new IOException("the checkpoint is gone");
        }
        loan.usedAt.set(System.nanoTime());
        return loan;
    }

    private static void delete(@Nullable Loan loan) {
        try {
            if (loan != null) {
                loan.checkpoint.close();
            }
        } catch (IOException e) {
            Log.warn("cannot delete a checkpoint: " + e.getMessage());
        }
    }
}
