package io.sluice.broker.internal.queue;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.routing.SubscriptionInfo;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.runtime.Log;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/** Makes it seen which queues refuse publishers: in the log, and for the status. */
public final class FullQueues {
    private static final long LOG_NANOS = TimeUnit.MINUTES.toNanos(1);

    /** A queue that has refused nothing for this long is no longer listed, even if it is still full. */
    private static final long LISTED_NANOS = TimeUnit.MINUTES.toNanos(5);

    private record Refusal(boolean isUsersLimit, long bytes, long at, long loggedAt) {}

    private final QueuePolicy policy;
    private final Clock clock;
    private final Map<DurableQueue, Refusal> latest = new ConcurrentHashMap<>();
    private long prunedAt;

    public FullQueues(QueuePolicy policy, Clock clock) {
        this.policy = policy;
        this.clock = clock;
        this.prunedAt = clock.nanoTime();
    }

    /** For any thread. The queues that are still too full for the last event that they refused. */
    public List<SubscriptionInfo> list() {
        long now = clock.nanoTime();
        return latest.entrySet().stream()
                .filter(entry ->
                        now - entry.getValue().at() < LISTED_NANOS && isStillFull(entry.getKey(), entry.getValue()))
                .map(entry -> entry.getKey().info())
                .filter(Objects::nonNull)
                .sorted(Comparator.comparing(SubscriptionInfo::name))
                .toList();
    }

    boolean isFull(DurableQueue queue) {
        Refusal refusal = latest.get(queue);
        return refusal != null && isStillFull(queue, refusal);
    }

    /** Notes that the queue has no room for that many more bytes, and returns what the publisher is told. */
    SluiceException refuse(DurableQueue queue, long bytes) {
        return note(
                queue,
                false,
                bytes,
                queue + " cannot take the event within its limit of " + policy.maxBacklogOf(queue.definition())
                        + " bytes (max-backlog)");
    }

    /** As {@link #refuse}, where it is the queue's user who has no room. */
    SluiceException refuseForUser(DurableQueue queue, long bytes) {
        return note(
                queue,
                true,
                bytes,
                queue + " cannot take the event, since "
                        + requireNonNull(queue.payer()).refuse());
    }

    private SluiceException note(DurableQueue queue, boolean isUsersLimit, long bytes, String cause) {
        String advice = !queue.kind().isConsumed()
                ? "delete some of its values"
                : queue.definition().rule() == null ? "consume its backlog, delete it" : "let it catch up, delete it";
        String reason = cause + "; " + advice + ", or raise the limit";
        long now = clock.nanoTime();
        Refusal before = latest.get(queue);
        boolean logs = before == null || now - before.loggedAt() >= LOG_NANOS;
        if (logs) {
            Log.warn("refusing events: " + Log.oneLine(reason));
        }
        queue.refusals++;
        latest.put(
                queue,
                new Refusal(
                        isUsersLimit,
                        bytes,
                        now,
                        logs ? now : requireNonNull(before).loggedAt()));
        if (now - prunedAt >= LISTED_NANOS) {
            prunedAt = now;
            latest.values().removeIf(refusal -> now - refusal.at() >= LISTED_NANOS);
        }
        return new SluiceException(Code.BACKLOG_FULL, true, reason);
    }

    private boolean isStillFull(DurableQueue queue, Refusal refusal) {
        return refusal.isUsersLimit()
                ? refusal.bytes() > queue.userRoom()
                : !queue.dropsOldest() && queue.bytes() + refusal.bytes() > policy.maxBacklogOf(queue.definition());
    }
}
