package io.sluice.broker;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.broker.internal.security.Secret;
import io.sluice.broker.internal.security.UsersFile;
import io.sluice.client.Message;
import io.sluice.client.SluiceClient;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.SubscribeOptions;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A worker's step in the native protocol and the Java client. */
class StepTest extends StoreFixture {
    private static final SubscribeOptions JOBS = SubscribeOptions.queue("jobs");

    private SluiceClient startWithJobs(Broker.Builder settings, int jobs) throws IOException {
        SluiceClient client = restart(settings);
        client.subscribe("in", "", SubscribeOptions.group("jobs"), message -> {})
                .unsubscribe();
        client.subscribe("out", "", SubscribeOptions.durable("results"), message -> {})
                .unsubscribe();
        publish(client, "in", 0, jobs);
        return client;
    }

    private static List<Message> resultOf(Message job) {
        return List.of(Message.of("out", job.text()).withHeader("by", "worker"));
    }

    private void assertNoJobIsLeft() throws InterruptedException {
        SluiceClient client = client();
        client.subscribe(JOBS, got::add);
        publish(client, "in", -1, 0);
        assertThat(number(next(got))).isEqualTo(-1);
    }

    @Test
    void mapPublishesEachResultOnceThoughTheBrokerRestartsOnTheWay() throws Exception {
        startWithJobs(storing(), 3000);
        CountDownLatch halfway = new CountDownLatch(1000);
        SluiceClient worker = closeLater(listened().connect());
        // Its own publishes have sequence numbers, which the results must not be confused with.
        publish(worker, "other", 0, 5);
        worker.map(JOBS.window(200), job -> {
            halfway.countDown();
            return number(job) % 10 == 0 ? List.of() : resultOf(job);
        });
        assertThat(halfway.await(30, SECONDS)).isTrue();
        SluiceClient reader = restart(storing());
        reader.subscribe(SubscribeOptions.queue("results"), got::add);
        assertThat(takeNumbers(2700))
                .containsExactlyInAnyOrderElementsOf(
                        range(0, 3000).stream().filter(n -> n % 10 != 0).toList());
        worker.close();
        assertNoJobIsLeft();
        assertThat(heard).isEmpty();
    }

    @Test
    void mapGivesAnEventBackIfTheFunctionThrowsOrItsResultsAreRefused() throws Exception {
        SluiceClient client = startWithJobs(storing(), 1);
        client.subscribe("out", "", got::add);
        AtomicInteger tries = new AtomicInteger();
        client().map(JOBS, job -> switch (tries.incrementAndGet()) {
            case 1 -> throw new IllegalStateException("first try");
            case 2 -> List.of(Message.of("out", "never"), Message.of("out/+", ""));
            default -> resultOf(job);
        });
        assertThat(next(got)).hasToString("out {by=worker} {\"n\":0}");
        assertThat(next(heard)).isEqualTo("first try");
        assertThat(next(heard)).contains("an event's topic");
        assertThat(tries).hasValue(3);
    }

    @Test
    void aStepThatAFullQueueRefusesDoesNeitherAndMayBeTriedAgain() throws Exception {
        SluiceClient client = startWithJobs(storing().maxBacklogBytes(4096), 1);
        client.subscribe(JOBS.manualAck(), got::add);
        Message job = next(got);
        List<Message> tooMuch = List.of(Message.of("out", "small"), Message.of("out", "x".repeat(5000)));
        assertRefused(() -> job.ackAndPublish(tooMuch), Code.BACKLOG_FULL, "results");
        assertRefused(() -> job.ackAndPublish(Collections.nCopies(4097, job)), Code.TOO_LARGE, "4097 results");
        job.ackAndPublish(resultOf(job));
        assertThatThrownBy(() -> job.ackAndPublish(List.of())).isInstanceOf(IllegalStateException.class);
        client.subscribe(SubscribeOptions.queue("results"), got::add);
        assertThat(next(got).text()).isEqualTo("{\"n\":0}");
    }

    @Test
    void ofTwoWorkersThatGotOneEventOnlyTheFirstStepCommits() throws Exception {
        SluiceClient client = startWithJobs(storing(), 1);
        client.subscribe(JOBS.manualAck(), got::add);
        Message first = next(got);
        client().subscribe(JOBS.manualAck(), got::add);
        first.nack();
        Message second = next(got);
        second.ackAndPublish(resultOf(second));
        assertRefused(() -> first.ackAndPublish(resultOf(first)), Code.CONFLICT, "settled already");
        assertRefused(() -> first.ackAndPublish(List.of()), Code.CONFLICT, "");
    }

    @Test
    void closingWaitsForTheStepsOnTheirWay() throws Exception {
        SluiceClient client = startWithJobs(storing(), 500);
        client.subscribe(JOBS.window(500).manualAck(), got::add);
        List<CompletableFuture<Void>> steps = take(500).stream()
                .map(job -> job.ackAndPublishAsync(resultOf(job)))
                .toList();
        client.close();
        assertThat(steps).allSatisfy(step -> assertThat(step).isCompleted());
        assertNoJobIsLeft();
    }

    @Test
    @Tag("slow")
    void resultsObeyTheUsersRights() throws Exception {
        UsersFile.write(
                folder.resolve("users"),
                List.of(new UsersFile.Account(
                        UsersFile.user("ann", List.of("a/#"), List.of("a/#"), false), Secret.of("pw"))));
        broker = start(storing().users(folder.resolve("users")));
        SluiceClient ann = closeLater(listened().login("ann", "pw").connect());
        ann.subscribe("a/#", "", SubscribeOptions.group("own").manualAck(), got::add);
        ann.publish("a/1", "job");
        Message job = next(got);
        assertRefused(
                () -> job.ackAndPublish(List.of(Message.of("a/2", "no"), Message.of("b/1", ""))),
                Code.FORBIDDEN,
                "b/1");
        job.ackAndPublish(List.of(Message.of("a/2", "yes")));
        assertThat(next(got).text()).isEqualTo("yes");
    }

    @Test
    @Tag("slow")
    void askingForMoreTimeKeepsAnEventPastItsAckTimeout() throws Exception {
        SluiceClient client = startWithJobs(storing().ackTimeout(Duration.ofSeconds(2)), 1);
        client.subscribe(JOBS.manualAck(), got::add);
        Message job = next(got);
        for (int i = 0; i < 30; i++) {
            job.inProgress();
            assertThat(got.poll(100, MILLISECONDS)).isNull();
        }
        assertThat(next(got).isRedelivered()).isTrue();
    }

    @Test
    void theFramesAreAsTheManualSays() throws Exception {
        startWithJobs(storing(), 1);
        RawClient raw = closeLater(new RawClient(broker));
        raw.write(RawClient.MAGIC);
        raw.send(1, 1, 1, 0, 8, "");
        RawClient.Frame welcome = raw.expect(2);
        IntStream.range(0, 6).forEach(field -> welcome.number());
        assertThat(welcome.number() + " " + welcome.text()).isEqualTo("4 ");

        raw.send(6, 1, "in", "", 13, "\0\4jobs");
        RawClient.Frame rejected = raw.expect(9);
        assertThat(rejected.number() + " " + rejected.failure())
                .startsWith("1 10 0 0 a queue is joined as it is defined");
        raw.send(6, 1, "#", "", 13, "\0\4jobs");
        raw.expect(8);
        long offset = raw.expect(13).number();

        raw.send(20, 7, 2, offset);
        RawClient.Frame late = raw.expect(21);
        assertThat(late.number() + " " + late.failure()).startsWith("7 11 ");
        raw.send(20, 8, 1, offset, 0, "#", "");
        RawClient.Frame refused = raw.expect(21);
        assertThat(refused.number() + " " + refused.failure()).startsWith("8 5 ");
        raw.send(14, 1, offset, 2);
        raw.send(20, 9, 1, offset, 0, "out", "done");
        RawClient.Frame committed = raw.expect(21);
        assertThat(committed.number()).isEqualTo(9);
        assertThat(committed.fields().hasRemaining()).isFalse();
        raw.send(20, 10, 1, offset, 0, "out");
        assertThat(raw.closeReason()).contains("it ends inside a field");
    }

    @Test
    @Tag("slow")
    void aClientThatReadsLateGetsAnAnswerToEveryStep() throws Exception {
        startWithJobs(storing(), 0);
        RawClient raw = closeLater(RawClient.welcomed(broker));
        int steps = 200_000;
        ByteArrayOutputStream frames = new ByteArrayOutputStream();
        IntStream.range(0, steps).forEach(id -> frames.writeBytes(RawClient.frame(20, id, 1, 1)));
        // The answers are several times as long as the steps, and far more than the sockets hold.
        FutureTask<?> sender = new FutureTask<>(() -> {
            raw.write(frames.toByteArray());
            return null;
        });
        new Thread(sender).start();
        catchUp(client());
        for (int id = 0; id < steps; id++) {
            assertThat(raw.expect(21).number()).isEqualTo(id);
        }
        sender.get();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aStompTransactionIsOneStep(boolean isOnce) throws Exception {
        SluiceClient client = startWithJobs(storing(), 2);
        client.subscribe("out", "", got::add);
        RawText stomp = closeLater(RawText.to(broker)).frame("CONNECT", "accept-version:1.2");
        stomp.next();
        stomp.frame("SUBSCRIBE", "id:s", "destination:/queue/jobs", "ack:client-individual");
        assertThat(stomp.next()).contains("destination:/queue/in", "ack:1-1");
        assertThat(stomp.next()).contains("ack:1-2");
        stomp.frame("NACK", "id:1-1", "sluice-in-progress:true");
        assertThat(commit(stomp, "1-1", "first", isOnce).next()).startsWith("RECEIPT");
        assertThat(next(got).text()).isEqualTo("first");

        // Another worker takes the second event's step first.
        RawClient other = closeLater(RawClient.welcomed(broker));
        other.send(6, 1, "#", "", 13, "\0\4jobs");
        other.expect(8);
        other.send(20, 1, 1, 2, 0, "out", "second");
        other.expect(21);
        RawText late = commit(stomp, "1-2", "again", isOnce);
        if (!isOnce) {
            assertThat(late.next()).startsWith("RECEIPT");
            assertThat(take(2)).extracting(Message::text).containsExactly("second", "again");
            return;
        }
        assertThat(late.rest()).startsWith("ERROR").contains("settled already");
        client.publish("out", "end");
        assertThat(take(2)).extracting(Message::text).containsExactly("second", "end");
    }

    private static RawText commit(RawText stomp, String id, String result, boolean isOnce) throws IOException {
        return stomp.frame("BEGIN", "transaction:t")
                .frame("ACK", "id:" + id, "transaction:t")
                .write("SEND\ndestination:/topic/out\ntransaction:t\n\n" + result + "\0")
                .frame("COMMIT", "sluice-once:" + isOnce, "transaction:t", "receipt:r");
    }
}
