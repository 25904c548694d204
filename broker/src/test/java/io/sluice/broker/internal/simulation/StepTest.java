package io.sluice.broker.internal.simulation;

import static io.sluice.broker.internal.simulation.EmbeddedSession.event;
import static io.sluice.broker.internal.store.QueueSettings.DEFAULT;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.broker.internal.event.InboundMessage;
import io.sluice.broker.internal.simulation.EmbeddedSession.Received;
import io.sluice.client.SluiceException.Code;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A worker takes from the queue {@code q}, and its results go to the queue {@code results}. */
class StepTest extends CoreFixture {
    @BeforeEach
    void makeQueues() {
        create(group("t", DEFAULT));
        await(queues().create(ANN, "results", group("r", holding(3 * EVENT_BYTES, false)), null));
    }

    @Test
    void theResultsAppearOnceWhereverThePowerIsCut() throws IOException {
        Set<Long> depths = new HashSet<>();
        boolean hasMore = true;
        for (int steps = 0; hasMore; steps++) {
            publisher.publish("t", 1);
            EmbeddedSession worker = worker(0);
            worker.beginStep(worker.takeOne(), refusal -> {}, event("r", 2), event("r", 3));
            for (int i = 0; i < steps && hasMore; i++) {
                hasMore = broker.step();
            }
            cutPower();
            depths.add(info().events());
            EmbeddedSession next = worker(0);
            next.take().forEach(input -> next.step(input, event("r", 2), event("r", 3)));
            next.close(false);
            assertThat(results()).containsExactly(2, 3);
        }
        assertThat(depths).containsExactlyInAnyOrder(0L, 1L);
    }

    @Test
    void ofTwoWorkersThatHadAnEventOnlyTheFirstToFinishPublishes() {
        publisher.publish("t", 1);
        EmbeddedSession slow = worker(0);
        EmbeddedSession other = worker(0);
        broker.runFor(ACK_TIMEOUT);
        slow.step(slow.takeOne(), event("r", 2));
        Received again = other.takeOne();
        assertRefused(() -> other.step(again, event("r", 3)), Code.CONFLICT, "settled already");
        assertRefused(() -> other.step(again), Code.CONFLICT, "settled already");
        assertThat(results()).containsExactly(2);
    }

    @Test
    void aStepThatAFullQueueRefusesDoesNothingAndCanBeTriedAgain() {
        publisher.publish("t", 1);
        publisher.publish("r", 8, 9);
        EmbeddedSession live = subscriber("other");
        EmbeddedSession worker = worker(0);
        Received input = worker.takeOne();
        Runnable step = () -> worker.step(input, event("other", 2), event("r", 3), event("r", 4));
        assertRefused(step, Code.BACKLOG_FULL, "'results'");
        assertThat(live.take()).isEmpty();
        assertThat(results()).containsExactly(8, 9);
        step.run();
        assertThat(live.takeNumbers()).containsExactly(2);
        assertThat(results()).containsExactly(3, 4);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void afterARefusedCommitTheWorkerStillHasItsEvent(int count) {
        publisher.publish("t", 1);
        EmbeddedSession worker = worker(0);
        Received input = worker.takeOne();
        Runnable step =
                () -> worker.step(input, Stream.of(event("r", 2)).limit(count).toArray(InboundMessage[]::new));
        broker.failWrites();
        assertRefused(step, Code.STORAGE, "cannot write");
        assertRefused(step, Code.STORAGE, "cannot write");
        broker.mendDisk();
        assertThat(worker.take()).isEmpty();
        assertThat(info().activity().inFlight()).isEqualTo(1);
        step.run();
        assertThat(results()).hasSize(count);
        assertThat(info().events()).isZero();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void aStepIsSyncedEvenIfNoResultIsStored(int count) throws IOException {
        publisher.publish("t", 1);
        EmbeddedSession worker = worker(0);
        worker.step(worker.takeOne(), Stream.of(event("other", 2)).limit(count).toArray(InboundMessage[]::new));
        cutPower();
        assertThat(info().events()).isZero();
    }

    @Test
    void aProducersStepsAreNotTakenForDuplicates() {
        publisher.publish("t", 1, 2);
        EmbeddedSession worker = worker(0);
        worker.session.identifyProducer(new UUID(0, 1));
        worker.take().forEach(input -> worker.step(input, event("r", input.n())));
        assertThat(results()).containsExactly(1, 2);
    }

    private List<Integer> results() {
        EmbeddedSession reader = broker.session(ANN).join("results", 0);
        List<Integer> numbers = reader.drainNumbers();
        reader.close(false);
        // Acknowledgements are synced within a second.
        pass(1000);
        return numbers;
    }
}
