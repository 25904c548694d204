package io.sluice.broker;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.client.Message;
import io.sluice.client.SluiceClient;
import io.sluice.client.Subscription;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The ordering rules, with several publishers, subscribers and matching threads. */
class OrderingTest extends BrokerFixture {
    private final AtomicBoolean done = new AtomicBoolean();
    private final ExecutorService threads = Executors.newCachedThreadPool();

    @AfterEach
    void stopThreads() {
        done.set(true);
        threads.shutdown();
    }

    private static Message numbered(String topic, int n) {
        return Message.of(topic, "{\"r\":" + n % 3 + ",\"n\":" + n + "}");
    }

    private static int numberOf(Message message) {
        return Integer.parseInt(message.text().substring(11, message.text().length() - 1));
    }

    /** Keeps the pipeline full of events and changes that the test did not ask for. */
    private Future<?> startNoise(Broker broker) {
        SluiceClient client = connect(broker);
        return threads.submit(() -> {
            for (int n = 0; !done.get(); n++) {
                Subscription subscription =
                        client.subscribe("#", "field" + n + " = 'constant " + n + "'", message -> {});
                IntStream.range(0, 50).forEach(i -> client.send(numbered("noise", i)));
                subscription.unsubscribe();
            }
        });
    }

    private void stop(Future<?> noise) throws Exception {
        done.set(true);
        noise.get();
    }

    @ParameterizedTest
    @ValueSource(strings = {"clustering", "counting"})
    void eachPublishersEventsArriveOnceAndInOrder(String engine) throws Exception {
        int count = 30_000;
        Broker broker = start(settings().engine(engine));
        Future<?> noise = startNoise(broker);
        Map<String, List<Integer>> received = new ConcurrentHashMap<>();
        List<Subscription> subscriptions = new ArrayList<>();
        for (int r = 0; r < 3; r++) {
            String prefix = r + " from ";
            subscriptions.add(connect(broker)
                    .subscribe(
                            "p/+",
                            "r = " + r + " OR n % 3 = " + r,
                            message -> received.computeIfAbsent(prefix + message.topic(), key -> new ArrayList<>())
                                    .add(numberOf(message))));
        }
        List<Future<?>> publishers = new ArrayList<>();
        for (int p = 0; p < 4; p++) {
            SluiceClient client = connect(broker);
            String topic = "p/" + p;
            publishers.add(threads.submit(() -> {
                IntStream.range(0, count).forEach(n -> client.send(numbered(topic, n)));
                client.flush();
            }));
        }
        for (Future<?> publisher : publishers) {
            publisher.get();
        }
        subscriptions.forEach(Subscription::unsubscribe);
        stop(noise);
        assertThat(received).hasSize(12);
        received.forEach((key, numbers) -> assertThat(numbers)
                .as(key)
                .isEqualTo(IntStream.range(0, count)
                        .filter(n -> n % 3 == key.charAt(0) - '0')
                        .boxed()
                        .toList()));
    }

    @Test
    void aSubscriptionSeesExactlyTheEventsBetweenItsTwoConfirmations() throws Exception {
        Broker broker = start(settings());
        Future<?> noise = startNoise(broker);
        SluiceClient publisher = connect(broker);
        SluiceClient subscriber = connect(broker);
        List<String> received = new CopyOnWriteArrayList<>();
        List<String> expected = new ArrayList<>();
        for (int round = 0; round < 300; round++) {
            String field = "f" + round;
            publisher.publish("t", "{\"" + field + "\":\"before\"}");
            Subscription subscription =
                    subscriber.subscribe("t", field + " > ''", message -> received.add(message.text()));
            expected.add("{\"" + field + "\":\"during\"}");
            publisher.publish("t", expected.get(round));
            subscription.unsubscribe();
            assertThat(received).isEqualTo(expected);
            publisher.publish("t", "{\"" + field + "\":\"after\"}");
        }
        stop(noise);
    }

    @Test
    void pipelinedChangesTakeEffectAtTheirPlaceAmongTheEvents() throws Exception {
        Broker broker = start(settings());
        Future<?> noise = startNoise(broker);
        SluiceClient client = connect(broker);
        List<Integer> received = new ArrayList<>();
        List<Integer> expected = new ArrayList<>();
        Subscription subscription = client.subscribe("t", "FALSE", message -> received.add(numberOf(message)));
        for (int n = 0; n < 20_000; n++) {
            if (n % 10 == 0) {
                CompletableFuture<?> unused = subscription.replaceAsync("r = " + n / 10 % 3);
            }
            client.send(numbered("t", n));
            if (n % 3 == n / 10 % 3) {
                expected.add(n);
            }
        }
        subscription.unsubscribe();
        stop(noise);
        assertThat(received).isEqualTo(expected);
    }

    @Test
    void replacingAFilterLeavesNoGapAndNoRepeat() throws Exception {
        Broker broker = start(settings());
        List<Integer> received = new ArrayList<>();
        Subscription subscription =
                connect(broker).subscribe("t", "n >= 0", message -> received.add(numberOf(message)));
        SluiceClient publisher = connect(broker);
        Future<Integer> published = threads.submit(() -> {
            int n = 0;
            for (; !done.get() && n < 500_000; n++) {
                publisher.send(numbered("t", n));
            }
            publisher.flush();
            return n;
        });
        for (int i = 0; i < 200; i++) {
            subscription.replace(i % 2 == 0 ? "r IN (0, 1, 2)" : "n > -" + i);
        }
        done.set(true);
        int count = published.get();
        subscription.unsubscribe();
        assertThat(received).isEqualTo(IntStream.range(0, count).boxed().toList());
    }
}
