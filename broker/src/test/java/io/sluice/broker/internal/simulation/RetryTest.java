package io.sluice.broker.internal.simulation;

import static io.sluice.broker.internal.simulation.EmbeddedSession.ID;
import static io.sluice.broker.internal.simulation.EmbeddedSession.event;
import static io.sluice.broker.internal.store.QueueSettings.DEFAULT;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.broker.internal.event.InboundMessage;
import io.sluice.broker.internal.queue.Disposition;
import io.sluice.broker.internal.queue.QueueInfo;
import io.sluice.broker.internal.queue.QueueSpec;
import io.sluice.broker.internal.queue.Settlement;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.session.SubscriptionSpec;
import io.sluice.broker.internal.simulation.EmbeddedSession.Received;
import io.sluice.broker.internal.store.QueueSettings;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.Storage;
import io.sluice.client.internal.Wire;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Back-off, ack timeouts, dead letters and redrives. */
class RetryTest extends CoreFixture {
    /** The broker looks at its timers this often. */
    private static final int TICK_MILLIS = 50;

    @Override
    Stream<String> histories() {
        return Stream.of("dead-letter/#");
    }

    @Test
    void aRedriveLeavesWhatOnlyLooksLikeALetter() {
        create(group("t", DEFAULT));
        publisher.publish("dead-letter/q", 1);
        publisher.publish(event("dead-letter/q", 2).header("sluice-topic", "#"));
        assertThat(await(queues().redrive(ANN, "q"))).isZero();
    }

    @Test
    void aGroupPausesLongerAfterEachFailureAndItsDeadLetterSaysWhy() {
        EmbeddedSession worker =
                broker.session(ANN).subscribe(new SubscriptionSpec(ID, "t", "", new Storage.Queue(true, "q", 0)));
        EmbeddedSession letters = subscriber("dead-letter/q");
        publisher.publish(event("t", 1).header("own", "x").header("sluice-matches", "forged"));
        assertPauses(worker, 250, 500, 1000, 2000);
        worker.settle(worker.takeOne(), Disposition.FAILED);
        assertThat(letters.takeOne().headers())
                .isEqualTo(Map.of(
                        "own",
                        "x",
                        "sluice-topic",
                        "t",
                        "sluice-offset",
                        "1",
                        "sluice-owner",
                        "ann",
                        "sluice-reason",
                        "rejected",
                        "sluice-tries",
                        "5"));
    }

    @Test
    void aDurableSubscriptionTriesForEverWithPausesOfAMinute() {
        EmbeddedSession worker =
                broker.session(ANN).subscribe(new SubscriptionSpec(ID, "t", "", new Storage.Queue(false, "q", 0)));
        publisher.publish("t", 1);
        assertPauses(worker, 250, 500, 1000, 2000, 4000, 8000, 16_000, 32_000);
        assertPauses(worker, IntStream.range(0, 70).map(unused -> 60_000).toArray());
        assertThat(worker.takeNumbers()).containsExactly(1);
    }

    @Test
    void aBackOffOutlivesItsConsumerAndARestart() throws IOException {
        create(group("t", retrying(10_000, 0, 0)));
        publisher.publish("t", 1);
        EmbeddedSession first = worker(0);
        first.settle(first.takeOne(), Disposition.FAILED);
        first.close(false);
        pass(4000);
        assertThat(worker(0).take()).isEmpty();
        cutPower();
        EmbeddedSession second = worker(0);
        pass(6000 - TICK_MILLIS);
        assertThat(second.take()).isEmpty();
        pass(TICK_MILLIS);
        assertThat(second.takeNumbers()).containsExactly(1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void onlyAnExclusiveQueueWaitsForAnEventInItsBackOff(boolean isExclusive) {
        create(new QueueSpec(isExclusive, "t", "", null, DEFAULT));
        publisher.publish("t", 1, 2);
        EmbeddedSession worker = worker(1);
        worker.settle(worker.takeOne(), Disposition.FAILED);
        pass(250);
        assertThat(worker.drainNumbers()).isEqualTo(isExclusive ? List.of(1, 2) : List.of(2, 1));
    }

    @Test
    void anExclusiveQueueKeepsItsOrderAmongEventsOnTheirLastTry() {
        create(exclusive("t", retrying(0, 0, 2)));
        publisher.publish("t", 1, 2);
        worker(0).close(true);
        publisher.publish("t", 3);
        assertThat(worker(0).drainNumbers()).containsExactly(1, 2, 3);
    }

    @Test
    void aDeathOrATimeoutCostsATryAndNoPause() {
        create(group("t", new QueueSettings(0, false, 0, 1000, 0, 0, 2, null)));
        EmbeddedSession letters = subscriber("dead-letter/q");
        publisher.publish("t", 1);
        worker(0).close(true);
        assertThat(info().activity().lastFailure()).isEqualTo("consumer disconnected");
        assertThat(worker(0).takeNumbers()).containsExactly(1);
        pass(1000);
        assertThat(letters.takeOne().headers())
                .containsEntry("sluice-reason", "ack timeout")
                .containsEntry("sluice-tries", "2");
    }

    @Test
    void aWorkerThatAsksForMoreTimeKeepsItsEvent() {
        create(group("t", DEFAULT));
        publisher.publish("t", 1);
        EmbeddedSession slow = worker(0);
        EmbeddedSession other = worker(0);
        Received event = slow.takeOne();
        for (int i = 0; i < 3; i++) {
            broker.runFor(ACK_TIMEOUT.minusSeconds(1));
            slow.settle(event, Disposition.IN_PROGRESS);
        }
        assertThat(other.take()).isEmpty();
        broker.runFor(ACK_TIMEOUT);
        assertThat(other.takeNumbers()).containsExactly(1);
    }

    @Test
    void aPauseThatAConsumerAsksForHoldsAllItsEvents() {
        create(group("t", DEFAULT));
        publisher.publish("t", 1, 2);
        EmbeddedSession worker = worker(1);
        worker.session.settle(new Settlement(
                worker.session.consumer(ID), worker.takeOne().offset(), Disposition.FAILED, "busy", 5000));
        worker.session.flush();
        pass(0);
        pass(5000 - TICK_MILLIS);
        assertThat(worker.take()).isEmpty();
        pass(TICK_MILLIS);
        assertThat(worker.drainNumbers()).containsExactly(1, 2);
    }

    @Test
    void aRedriveGivesEachLetterBackOnceAsItWasAndToItsQueueAlone() throws IOException {
        put("a", "");
        create(throughSet("t", retrying(0, 0, 1)));
        EmbeddedSession letters = subscriber("dead-letter/q");
        publisher.publish(event("t", 1).header("own", "x"));
        worker(0).close(true);
        assertThat(letters.takeOne().headers()).containsEntry("sluice-matches", "[\"a\"]");

        await(sets().drop(ANN, "s"));
        EmbeddedSession live = subscriber("t");
        assertThat(await(queues().redrive(ANN, "q"))).isEqualTo(1);
        assertThat(live.take()).isEmpty();
        cutPower();
        assertThat(await(queues().redrive(ANN, "q"))).isZero();
        assertThat(worker(0).takeOne())
                .isEqualTo(new Received("{\"n\":1}", "t", 3, Map.of("own", "x"), Map.of("a", "")));
    }

    @Test
    void aRedriveStopsAtTheLimitAndLeavesAnotherOwnersLetters() {
        create(group("t", new QueueSettings(2 * EVENT_BYTES, false, 0, 0, 0, 0, 1, null)));
        publisher.publish("t", 1, 2);
        worker(0).close(true);
        publisher.publish("t", 3);
        assertRefused(() -> await(queues().redrive(ANN, "q")), Code.BACKLOG_FULL, "after taking 1");
        assertThat(worker(0).drainNumbers()).containsExactly(3, 1);

        await(queues().delete(ANN, "q"));
        await(queues().create(BOB, "q", group("#", DEFAULT), null));
        assertThat(await(queues().redrive(BOB, "q"))).isZero();
    }

    @Test
    void aRedriveDropsNothingFromAQueueThatDropsItsOldest() {
        create(group("t", new QueueSettings(2 * EVENT_BYTES, true, 0, 0, 0, 0, 1, null)));
        publisher.publish("t", 1, 2);
        worker(0).close(true);
        publisher.publish("t", 3);
        assertRefused(() -> await(queues().redrive(ANN, "q")), Code.BACKLOG_FULL, "after taking 1");
        assertThat(worker(0).drainNumbers()).containsExactly(3, 1);
        assertThat(await(queues().redrive(ANN, "q"))).isEqualTo(1);
    }

    @Test
    void onlyAnAdminRedrivesTheLettersOfAQueueThatHadNoOwner() {
        await(queues().create(User.ANYONE, "q", group("t", retrying(0, 0, 1)), null));
        publisher.publish("t", 1);
        worker(0).close(true);
        await(queues().delete(User.ANYONE, "q"));
        await(queues().create(BOB, "q", group("#", DEFAULT), null));
        assertThat(await(queues().redrive(BOB, "q"))).isZero();
        assertThat(await(queues().redrive(User.ANYONE, "q"))).isEqualTo(1);
    }

    @Test
    void aLetterWithLittleRoomForHeadersStillSaysWhereItWas() {
        create(group("t", retrying(0, 0, 1)));
        EmbeddedSession letters = subscriber("dead-letter/q");
        InboundMessage crowded = event("t", 1);
        IntStream.range(2, Wire.MAX_HEADERS).forEach(i -> crowded.header("h" + i, ""));
        publisher.publish(crowded);
        worker(0).close(true);
        assertThat(letters.takeOne().headers()).hasSize(Wire.MAX_HEADERS).containsKeys("sluice-topic", "sluice-offset");
    }

    @Test
    void aDeadLetterThatFailsAgainIsNotPublishedAgain() {
        create(exclusive("#", retrying(0, 0, 1)));
        await(queues().create(ANN, "morgue", exclusive("dead-letter/#", retrying(0, 0, 1)), null));
        EmbeddedSession letters = subscriber("dead-letter/#");
        publisher.publish("t", 1);
        worker(0).close(true);
        broker.session(ANN).join("morgue", 0).close(true);
        assertThat(letters.take()).hasSize(1);
        assertThat(await(queues().page(ANN, 0, 10, all -> true)).queues())
                .extracting(QueueInfo::events)
                .containsExactly(0L, 0L);
    }

    private void assertPauses(EmbeddedSession worker, int... millis) {
        for (int pause : millis) {
            worker.settle(worker.takeOne(), Disposition.FAILED);
            pass(pause - TICK_MILLIS);
            assertThat(worker.take()).as("within %d ms", pause).isEmpty();
            pass(TICK_MILLIS);
        }
    }
}
