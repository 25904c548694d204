package io.sluice.broker.internal.simulation;

import static io.sluice.broker.internal.simulation.EmbeddedSession.ID;
import static io.sluice.broker.internal.simulation.EmbeddedSession.event;
import static io.sluice.broker.internal.store.QueueSettings.DEFAULT;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.broker.internal.delivery.Outbox;
import io.sluice.broker.internal.queue.Disposition;
import io.sluice.broker.internal.queue.QueueInfo;
import io.sluice.broker.internal.queue.QueueSpec;
import io.sluice.broker.internal.routing.MatchedBatch;
import io.sluice.broker.internal.routing.SubscriptionInfo;
import io.sluice.broker.internal.session.JoinSpec;
import io.sluice.broker.internal.simulation.EmbeddedSession.Received;
import io.sluice.broker.internal.store.QueueSettings;
import io.sluice.broker.internal.store.Webhook;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.Storage;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ManagedQueueTest extends CoreFixture {
    private static final Storage.Replay EARLIEST = new Storage.FromOffset(false, 0, 0);
    private static final QueueSettings POSTED =
            new QueueSettings(0, false, 0, 0, 0, 0, 1, new Webhook("http://localhost/", ""));

    @Test
    void aQueueIsMadeOnceAndAnUpdateKeepsItsEvents() throws IOException {
        create(group("t", DEFAULT));
        assertThat(await(queues().create(ANN, "q", group("t", DEFAULT), null)).isNew())
                .isFalse();
        assertRefused(() -> create(group("u", DEFAULT)), Code.CONFLICT, "defined otherwise");
        assertRefused(() -> update(exclusive("t", DEFAULT)), Code.CONFLICT, "exclusive");
        publisher.publish("t", 1);
        QueueSpec changed =
                new QueueSpec(false, "u", "n > 2", null, new QueueSettings(999, true, 8000, 7000, 60, 500, 4, null));
        update(changed);
        publisher.publish("t", 5);
        publisher.publish("u", 2, 3);
        cutPower();
        assertThat(info().spec()).isEqualTo(changed);
        assertThat(worker(0).takeNumbers()).containsExactly(1, 3);
    }

    @Test
    void aBadDefinitionIsRefusedAndLeavesNothing() {
        assertRefused(() -> create(group("#/x", DEFAULT)), Code.BAD_TOPIC, "#");
        assertRefused(() -> create(new QueueSpec(false, "t", "n >", null, DEFAULT)), Code.BAD_FILTER, "column");
        assertRefused(() -> create(new QueueSpec(false, "t", "n > 1", "s", DEFAULT)), Code.BAD_REQUEST, "not both");
        assertRefused(() -> create(throughSet("t", DEFAULT)), Code.NOT_FOUND, "no filter set 's'");
        assertRefused(() -> create(group("t", retrying(2, 1, 0))), Code.BAD_REQUEST, "shorter");
        assertRefused(() -> create(group("t", retrying(Long.MAX_VALUE, 0, 0))), Code.BAD_REQUEST, "3650 days");
        assertRefused(
                () -> await(queues().create(ANN, "q", group("t", DEFAULT), EARLIEST)), Code.NOT_FOUND, "--retain");
        broker.failWrites();
        assertRefused(() -> create(group("t", DEFAULT)), Code.STORAGE, "cannot write");
        broker.mendDisk();
        assertThat(await(queues().page(ROOT, 0, 10, all -> true)).queues()).isEmpty();
        assertThat(broker.core().quota.usedBytes()).isZero();
    }

    @Test
    void onlyItsOwnerOrAnAdminUsesAQueueAndOnlyAnAdminRaisesItsLimit() {
        create(group("open/x", DEFAULT));
        for (Runnable use : List.<Runnable>of(
                () -> await(queues().get(BOB, "q")),
                () -> await(queues().peek(BOB, "q", 0, 1)),
                () -> await(queues().purge(BOB, "q")),
                () -> await(queues().redrive(BOB, "q")),
                () -> await(queues().update(BOB, "q", spec -> spec)),
                () -> await(queues().delete(BOB, "q")),
                () -> broker.session(BOB).join("q", 0))) {
            assertRefused(use, Code.FORBIDDEN, "'bob' may not");
        }
        assertThat(await(queues().page(BOB, 0, 10, all -> true)).queues()).isEmpty();

        QueueSpec larger = group("open/x", holding(MAX_BACKLOG_BYTES + 1, false));
        assertRefused(() -> update(larger), Code.FORBIDDEN, "max-backlog");
        await(queues().update(ROOT, "q", spec -> larger));
        update(group("open/y", larger.settings()));
        assertThat(info().owner()).isEqualTo("ann");
    }

    @Test
    void aFullQueueRefusesAndIsListedUntilItHasRoom() {
        create(group("t", holding(2 * EVENT_BYTES, false)));
        long before = broker.wallMillis();
        publisher.publish("t", 1);
        pass(500);
        publisher.publish("t", 2);
        assertRefused(() -> publisher.publish("t", 3), Code.BACKLOG_FULL, "'q'");
        assertThat(info())
                .extracting(QueueInfo::events, QueueInfo::oldestMillis, QueueInfo::refusals)
                .containsExactly(2L, before, 1L);
        assertThat(queues().fullQueues()).extracting(SubscriptionInfo::name).containsExactly("q");
        assertThat(worker(0).drainNumbers()).containsExactly(1, 2);
        assertThat(queues().fullQueues()).isEmpty();
    }

    @Test
    void aQueueThatDropsItsOldestSparesWhatAConsumerHas() {
        create(group("t", holding(3 * EVENT_BYTES, true)));
        publisher.publish("t", 1, 2, 3, 4);
        assertThat(peek()).containsExactly(2L, 3L, 4L);
        EmbeddedSession worker = worker(1);
        publisher.publish("t", 5, 6);
        assertThat(worker.drainNumbers()).containsExactly(2, 5, 6);
    }

    @Test
    void aQueueThatDropsItsOldestDoesSoAmongManyOthers() {
        for (int i = 0; i < MatchedBatch.MAX_DIRECT_QUEUES; i++) {
            await(queues().create(ANN, "other-" + i, group("t", DEFAULT), null));
        }
        create(group("t", holding(EVENT_BYTES, true)));
        publisher.session.publishAtomically(
                IntStream.range(0, 200).mapToObj(n -> event("t", n % 10)).toList(), refusal -> {});
        broker.runUntilIdle();
        assertThat(peek()).containsExactly(200L);
    }

    @Test
    void eventsExpireWithNoConsumerAndAreNeverSentLate() throws IOException {
        create(group("t", new QueueSettings(0, false, 1500, 0, 0, 0, 0, null)));
        publisher.publish("t", 1);
        pass(100);
        publisher.publish("t", 2);
        pass(100);
        publisher.publish("t", 3);
        cutPower();
        pass(1300);
        assertThat(peek()).containsExactly(2L, 3L);
        pass(100);
        assertThat(worker(0).takeNumbers()).containsExactly(3);
    }

    @Test
    void aPurgeDropsWhatWaitsAndPeekingChangesNothing() throws IOException {
        create(group("t", DEFAULT));
        publisher.publish("t", 1, 2, 3, 4);
        EmbeddedSession worker = worker(1);
        worker.settle(worker.takeOne(), Disposition.FAILED);
        assertThat(peek()).isEqualTo(peek()).containsExactly(1L, 2L, 3L, 4L);
        assertThat(info().activity()).isEqualTo(new QueueInfo.Activity(1, 1, 1, "rejected"));
        assertThat(await(queues().purge(ANN, "q"))).isEqualTo(3);
        cutPower();
        assertThat(peek()).containsExactly(2L);
    }

    @Test
    void aPurgeOfALongBacklogTakesSeveralCommits() {
        create(group("t", DEFAULT));
        publishMany("t", 10_000);
        int writes = broker.store().writes();
        assertThat(await(queues().purge(ANN, "q"))).isEqualTo(10_000);
        assertThat(broker.store().writes() - writes).isGreaterThan(2);
        assertThat(broker.store().entriesOf('E')).isEmpty();
        assertThat(broker.core().queues.inFlightBytes()).isZero();
    }

    @Test
    void aQueueThatStartsInTheHistoryGetsItFirstAndWithinItsLimit() throws IOException {
        publishMany("kept/x", 1000);
        await(queues().create(
                        ANN, "q", new QueueSpec(true, "kept/#", "n >= 100", null, holding(4000, false)), EARLIEST));
        publisher.publish("kept/x", 1000);
        assertThat(info().isBackfilling()).isTrue();
        assertThat(info().bytes()).isBetween(2000L, 3000L);
        cutPower();
        EmbeddedSession worker = worker(0);
        publisher.publish("kept/x", 1001);
        assertThat(info().bytes())
                .as("with a window that could take the whole history")
                .isLessThan(3000);
        assertThat(worker.drainNumbers())
                .isEqualTo(IntStream.rangeClosed(100, 1001).boxed().toList());
        assertThat(info().isBackfilling()).isFalse();

        broker.runFor(Duration.ofDays(1));
        assertThat(broker.store().entriesOf('E')).isEmpty();
    }

    @Test
    void aBackfillGoesThroughASetAndObeysItsOwnersRights() {
        publisher.publish("kept/open", 1);
        pass(10);
        publisher.publish("kept/open", 2, 3);
        publisher.publish("kept/secret", 4);
        await(sets().put(BOB, "s", filter("a", "n <> 3")));
        await(queues().create(BOB, "q", throughSet("#", DEFAULT), new Storage.FromTime(broker.wallMillis())));
        Received only = broker.session(ROOT).join("q", 0).takeOne();
        assertThat(only.n()).isEqualTo(2);
        assertThat(only.matches()).containsOnlyKeys("a");
    }

    @Test
    void aBackfillGoesOnWhenLaterEventsHaveFilledItsQueue() {
        publishMany("kept/x", 100);
        await(queues().create(ANN, "q", exclusive("kept/#", holding(1000, false)), EARLIEST));
        EmbeddedSession worker = worker(0);
        List<Integer> got = new ArrayList<>();
        while (info().isBackfilling()) {
            publisher.session.publish(event("kept/x", 100), null, refusal -> {});
            publisher.session.flush();
            Received next = worker.takeFirst();
            worker.settle(next, Disposition.ACCEPTED);
            got.add(next.n());
        }
        assertThat(info().refusals()).isPositive();
        got.addAll(worker.drainNumbers());
        assertThat(got)
                .isSorted()
                .containsAll(IntStream.rangeClosed(0, 100).boxed().toList());
    }

    @Test
    void aPurgeEndsABackfill() {
        publishMany("kept/x", 1000);
        await(queues().create(ANN, "q", group("kept/#", holding(4000, false)), EARLIEST));
        publisher.publish("kept/x", 1000);
        await(queues().purge(ANN, "q"));
        publisher.publish("kept/x", 1001);
        assertThat(worker(0).drainNumbers()).containsExactly(1001);
    }

    @Test
    void aWebhookTakesItsQueueFromClientsAndNoDeadLetterComesBackToIt() {
        create(exclusive("#", DEFAULT));
        EmbeddedSession client = worker(0);
        update(exclusive("#", POSTED));
        assertThat(client.notices).singleElement().isInstanceOf(Outbox.Ended.class);
        assertRefused(() -> worker(0), Code.CONFLICT, "webhook");

        EmbeddedSession sender = broker.session(ANN);
        sender.request(() -> sender.session.join(new JoinSpec(ID, "q", 0, false, true), 0));
        publisher.publish("t", 1);
        sender.settle(sender.takeOne(), Disposition.FAILED);
        assertThat(info().events()).isZero();
    }

    private void update(QueueSpec spec) {
        await(queues().update(ANN, "q", before -> spec));
    }

    private List<Long> peek() {
        return await(queues().peek(ANN, "q", 0, 100)).stream()
                .map(each -> each.reference().offset())
                .toList();
    }

    private void publishMany(String topic, int count) {
        IntStream.range(0, count).forEach(n -> publisher.session.publish(event(topic, n), null, refusal -> {}));
        publisher.session.flush();
        broker.runUntilIdle();
    }
}
