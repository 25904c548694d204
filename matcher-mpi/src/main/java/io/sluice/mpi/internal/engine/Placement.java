package io.sluice.mpi.internal.engine;

import static java.util.Objects.requireNonNull;

import io.sluice.core.internal.plan.Plan;
import io.sluice.core.internal.read.FieldColumns;
import io.sluice.core.internal.read.Schema;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Which rank holds which filter, with what is needed to give it to a rank again, and the changes that the ranks have
 * not been sent. Changes come under the pipeline's write lock; the other methods need its matching lock.
 */
final class Placement implements AutoCloseable {
    /** Shares may differ by this part of the smallest, or each removal would move a filter. */
    private static final double TOLERANCE = 0.01;

    /** The ids on one rank or, if the filters are replicated, on all. */
    private static final class Share {
        final int rank;
        final BitSet ids = new BitSet();
        int size;

        Share(int rank) {
            this.rank = rank;
        }
    }

    private static final Comparator<Share> BY_SIZE = Comparator.comparingInt(share -> share.size);

    private final Schema schema;
    private final List<Share> shares;
    private final FilterFile filters = new FilterFile();
    private final List<byte[]> unsent = new ArrayList<>();
    private final ChangeLog log = new ChangeLog(unsent::add);
    private byte @Nullable [] sample;

    Placement(int ranks, Settings.Layout layout, Schema schema) {
        this.schema = schema;
        this.shares = layout == Settings.Layout.REPLICATED
                ? List.of(new Share(ChangeLog.EVERY_RANK))
                : IntStream.range(0, ranks).mapToObj(Share::new).toList();
    }

    void add(int id, Plan plan) {
        int[] slots = plan.paths().stream()
                .mapToInt(path -> schema.acquire(path).slot())
                .toArray();
        byte[] stored = StoredFilter.of(requireNonNull(plan.source(), "ranks need a filter's text"), slots);
        filters.put(id, stored);
        place(id, stored, Collections.min(shares, BY_SIZE));
    }

    void remove(int id) {
        takeAway(
                id,
                shares.stream().filter(share -> share.ids.get(id)).findFirst().orElseThrow());
        for (int slot : StoredFilter.slots(filters.get(id))) {
            schema.release(schema.at(slot).path());
        }
        filters.remove(id);
    }

    void study(FieldColumns events) {
        log.flush();
        sample = Request.study(events);
        unsent.add(sample);
    }

    /** Evens the shares out. A move is sent with its commit, so no block meets the filter twice or not at all. */
    void commit() {
        while (true) {
            Share most = Collections.max(shares, BY_SIZE);
            Share least = Collections.min(shares, BY_SIZE);
            if (most.size - least.size <= 1 + least.size * TOLERANCE) {
                break;
            }
            int id = most.ids.length() - 1;
            takeAway(id, most);
            place(id, filters.get(id), least);
        }
        log.commit();
    }

    /** The requests for the changes since the last call. */
    synchronized List<byte[]> takeUnsent() {
        log.flush();
        List<byte[]> requests = List.copyOf(unsent);
        unsent.clear();
        return requests;
    }

    /** Gives the requests that bring new ranks up to date, the last of them a commit, and forgets the unsent ones. */
    void restore(Consumer<byte[]> requests) {
        takeUnsent();
        ChangeLog all = new ChangeLog(requests);
        int limit = shares.stream().mapToInt(share -> share.ids.length()).max().orElseThrow();
        // By id and not by rank, so that every request has work for all the ranks.
        for (int id = 0; id < limit; id++) {
            for (Share share : shares) {
                if (share.ids.get(id)) {
                    all.add(share.rank, id, filters.get(id), schema);
                }
            }
        }
        all.flush();
        if (sample != null) {
            requests.accept(sample);
        }
        all.commit();
        all.flush();
    }

    @Override
    public void close() {
        filters.close();
    }

    private void place(int id, byte[] stored, Share share) {
        share.ids.set(id);
        share.size++;
        log.add(share.rank, id, stored, schema);
    }

    private void takeAway(int id, Share share) {
        share.ids.clear(id);
        share.size--;
        log.remove(share.rank, id);
    }
}
