package io.sluice.broker.internal.routing;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.broker.internal.delivery.OutboundMemory;
import io.sluice.broker.internal.event.InboundMessage;
import io.sluice.broker.internal.limits.InboundMemory;
import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.limits.SubscriptionQuota;
import io.sluice.broker.internal.runtime.SystemClock;
import io.sluice.core.internal.match.Job;
import io.sluice.core.internal.read.EventBatch;
import io.sluice.core.internal.util.MemoryPool;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The test plays the pipeline. An event costs as much as its matches. */
class FairSchedulerTest {
    private static final Limits LIMITS =
            new Limits(1 << 20, 1 << 20, 1 << 30, Duration.ZERO, Duration.ZERO, 1, 1, 1 << 20, 1, 1, 1 << 30);

    private final ArrayDeque<Turn> pipeline = new ArrayDeque<>();
    private final CommitPath commitPath = new CommitPath();
    private final Map<PublishQueue, Integer> matchesPerEvent = new HashMap<>();
    private final Map<PublishQueue, Long> matched = new HashMap<>();
    private final FairScheduler scheduler = new FairScheduler(
            new FilterPipeline() {
                @Override
                public boolean offer(Job job, Runnable whenRoom) {
                    return true;
                }

                @Override
                public Binding binding(int id) {
                    throw new AssertionError();
                }
            },
            2,
            commitPath,
            new OutboundMemory(LIMITS, new SubscriptionQuota(LIMITS)),
            new MemoryPool(1 << 20),
            new SystemClock(),
            turn -> {
                pipeline.add(turn);
                return new Job.Changes(() -> {});
            });

    private PublishQueue publisher(int matches, int events) {
        PublishQueue queue = new PublishQueue(scheduler);
        matchesPerEvent.put(queue, matches);
        publish(queue, events);
        return queue;
    }

    private static void publish(PublishQueue queue, int events) {
        PublishBatch batch = new PublishBatch(
                new EventBatch(),
                PublishBatch.Kind.PLAIN,
                null,
                new InboundMemory(LIMITS, LIMITS::totalBufferBytes),
                0);
        for (int i = 0; i < events; i++) {
            batch.add(new InboundMessage("t", new byte[0], false));
        }
        queue.add(batch, refusals -> {});
    }

    private Turn finishTurn(int storeCostPerEvent) {
        Turn turn = pipeline.remove();
        turn.routedEvents = turn.end - turn.first;
        turn.matches = (long) turn.routedEvents * matchesPerEvent.get(turn.queue);
        turn.storeCost = (long) turn.routedEvents * storeCostPerEvent;
        matched.merge(turn.queue, turn.matches, Long::sum);
        scheduler.finish(turn, turn.routedEvents);
        return turn;
    }

    @Test
    void busyPublishersGetEqualSharesOfTheWorkAndNotOfTheEvents() {
        PublishQueue cheap = publisher(100, 100_000);
        PublishQueue costly = publisher(10_000, 100_000);
        for (int i = 0; i < 200; i++) {
            finishTurn(0);
        }
        assertThat((double) matched.get(cheap) / matched.get(costly)).isBetween(0.9, 1.1);
    }

    @Test
    void aQuietPublisherWaitsOnlyForTheTurnsThatHaveBegun() {
        publisher(10_000, 100_000);
        for (int i = 0; i < 50; i++) {
            finishTurn(0);
        }
        PublishQueue quiet = publisher(1, 1);
        int ahead = 0;
        while (!finishTurn(0).queue.equals(quiet)) {
            ahead++;
        }
        assertThat(ahead).isLessThanOrEqualTo(5);
    }

    @Test
    void aFullCommitPathHoldsOnlyThoseWhoUseTheStore() {
        PublishQueue storing = publisher(1, 1);
        finishTurn(1);
        commitPath.add(CommitPath.FULL_COST, null, List.of());
        publish(storing, 1);
        PublishQueue live = publisher(1, 1);
        assertThat(pipeline).extracting(turn -> turn.queue).containsExactly(live);

        commitPath.complete(commitPath.drain().get(0));
        scheduler.startTurns();
        assertThat(pipeline).extracting(turn -> turn.queue).containsExactly(live, storing);
    }

    @Test
    void eventsThatAreSentBackKeepTheirOrderAndCancelTheTurnsBehindThem() {
        publisher(1, 3);
        List<Turn> begun = List.copyOf(pipeline);
        assertThat(begun).extracting(turn -> turn.first).containsExactly(0, 1, 2);
        finishTurn(0);
        scheduler.sendBack(begun.get(1), 1);
        assertThat(begun).extracting(turn -> turn.isCancelled).containsExactly(false, true, true);
        finishTurn(0);
        finishTurn(0);
        assertThat(pipeline).extracting(turn -> turn.first + " to " + turn.end).containsExactly("1 to 3");
    }

    @Test
    void aHeldPublisherKeepsNobodyElseWaiting() {
        PublishQueue held = publisher(1, 1);
        finishTurn(0);
        held.hold();
        publish(held, 1);
        PublishQueue other = publisher(1, 1);
        assertThat(pipeline).extracting(turn -> turn.queue).containsExactly(other);
        held.release();
        assertThat(pipeline).extracting(turn -> turn.queue).containsExactly(other, held);
    }
}
