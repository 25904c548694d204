package io.sluice.broker.internal.routing;

import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.limits.Quota;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;

/**
 * Gathers the matches of all-or-nothing batches. A large one takes several turns, and nothing of it may be stored or
 * delivered before the last.
 */
final class AtomicBatches {
    enum Progress {
        /** More turns are needed. */
        PARTIAL,
        /** It is ready to be routed, perhaps as refused. */
        COMPLETE,
        /** A subscription that it matched has ended meanwhile, or a replay has begun, so it must be matched again. */
        STALE
    }

    /** A batch that needs no more than this is never refused for what others hold. */
    private static final long SMALL_BYTES = 256 << 10;

    private static final int MAX_RESTARTS = 16;

    private final Quota memory;

    /** The router's version at which the last replay, or reader of retained messages, began. */
    private long lastReaderVersion;

    AtomicBatches(Limits limits) {
        this.memory = new Quota(
                limits.transactionMemoryBytes(),
                "the matches of all-or-nothing publishes would take more than the limit of "
                        + limits.transactionMemoryBytes()
                        + " bytes (transaction memory); publish fewer events at a time");
    }

    void onReaderStarted(long version) {
        lastReaderVersion = version;
    }

    /** Is called after a turn has added to the matches. */
    Progress advance(MatchedBatch matched) {
        PublishBatch batch = matched.batch();
        boolean tookSeveralTurns = batch.gathered != null;
        batch.gathered = null;
        long bytes = matched.memoryBytes();
        if (bytes > SMALL_BYTES && bytes - matched.reservedBytes > memory.free()) {
            return refuse(matched, memory.refusal());
        }
        if (bytes > SMALL_BYTES || !matched.endsBatch()) {
            memory.add(bytes - matched.reservedBytes);
            matched.reservedBytes = bytes;
        }
        if (!matched.endsBatch()) {
            batch.gathered = matched;
            return Progress.PARTIAL;
        }
        // The events that were matched before a reader began are stored after it, so it would get them neither way.
        boolean missesReader = matched.needsStore() && matched.version() < lastReaderVersion;
        if (!tookSeveralTurns || !(missesReader || hasEndedSubscription(matched))) {
            return Progress.COMPLETE;
        }
        if (++batch.restarts > MAX_RESTARTS) {
            return refuse(
                    matched,
                    new SluiceException(
                            Code.LIMIT_REACHED,
                            true,
                            "subscriptions changed more than " + MAX_RESTARTS
                                    + " times while the events were matched; publish fewer at a time"));
        }
        release(matched);
        return Progress.STALE;
    }

    /** For any thread. */
    long usedBytes() {
        return memory.used();
    }

    /** For any thread. */
    void release(MatchedBatch matched) {
        if (matched.reservedBytes != 0) {
            memory.add(-matched.reservedBytes);
            matched.reservedBytes = 0;
        }
    }

    private Progress refuse(MatchedBatch matched, SluiceException cause) {
        release(matched);
        matched.refuseAll(cause);
        return Progress.COMPLETE;
    }

    private static boolean hasEndedSubscription(MatchedBatch matched) {
        for (int match = 0; match < matched.size(); match++) {
            if (matched.binding(match) instanceof LiveBinding binding && binding.isRemoved) {
                return true;
            }
        }
        return false;
    }
}
