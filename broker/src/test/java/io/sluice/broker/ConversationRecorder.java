package io.sluice.broker;

import static io.sluice.broker.BrokerFixture.next;
import static io.sluice.broker.StoreFixture.assertRefused;
import static io.sluice.broker.StoreFixture.publish;
import static io.sluice.broker.StoredState.json;
import static io.sluice.broker.StoredState.price;
import static io.sluice.client.SubscribeOptions.durable;
import static io.sluice.client.SubscribeOptions.fromEarliest;
import static io.sluice.client.SubscribeOptions.fromOffset;
import static io.sluice.client.SubscribeOptions.fromTime;
import static io.sluice.client.SubscribeOptions.group;
import static io.sluice.client.SubscribeOptions.lastValues;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.client.Message;
import io.sluice.client.SluiceClient;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.Subscription;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/**
 * Records what {@link ConversationTest} replays. {@code bin/record-release} runs it with a release's jars. A script waits
 * for the effects of each step before the next, so that the broker has only one right way to answer.
 */
final class ConversationRecorder {
    private interface Script {
        void run(ConversationRecorder recorder) throws Exception;
    }

    private static final Map<String, Script> SCRIPTS = Map.ofEntries(
            Map.entry("publish", ConversationRecorder::publishing),
            Map.entry("refusals", ConversationRecorder::refusals),
            Map.entry("subscribe", ConversationRecorder::subscribing),
            Map.entry("durable", ConversationRecorder::durableSubscription),
            Map.entry("group", ConversationRecorder::queueGroup),
            Map.entry("replay", ConversationRecorder::replay),
            Map.entry("last-values", ConversationRecorder::lastValueCache),
            Map.entry("login", ConversationRecorder::login),
            Map.entry("drop-oldest", ConversationRecorder::dropOldest),
            Map.entry("resend", ConversationRecorder::resend),
            Map.entry("commands", ConversationRecorder::commands));

    private final BlockingQueue<Message> got = new LinkedBlockingQueue<>();
    private final List<SluiceClient> clients = new ArrayList<>();
    private final RecordingProxy proxy;
    private final String launcher;

    private ConversationRecorder(RecordingProxy proxy, String launcher) {
        this.proxy = proxy;
        this.launcher = launcher;
    }

    /** Takes the release's launcher, a new folder for the recordings, and a folder for the brokers' data. */
    public static void main(String[] arguments) throws Exception {
        Path recordings = Files.createDirectory(Path.of(arguments[1]));
        for (Map.Entry<String, Script> script : SCRIPTS.entrySet()) {
            String name = script.getKey();
            try (Broker broker = Conversation.settings(name, Path.of(arguments[2], name))
                            .start();
                    RecordingProxy proxy = new RecordingProxy(broker)) {
                ConversationRecorder recorder = new ConversationRecorder(proxy, arguments[0]);
                try {
                    script.getValue().run(recorder);
                } finally {
                    recorder.clients.forEach(SluiceClient::close);
                }
                assertThat(recorder.got).as(name).isEmpty();
                Conversation.write(recordings.resolve(name + ".txt"), proxy.finish());
            }
        }
    }

    private void publishing() throws InterruptedException {
        SluiceClient subscriber = connect(builder().heartbeat(Duration.ofMinutes(1)));
        subscriber.subscribe("#", "", got::add);
        SluiceClient publisher = connect(builder());
        publisher.publish("trades/nyse", "{\"symbol\":\"ACME\",\"price\":9.5}");
        publisher.publish(
                Message.of("trades/zürich", "{}").withHeader("desk", "é").withHeader("empty", ""));
        publisher.publish(Message.of("rows", "{\"n\":\"1\"}").asRow());
        publisher.publish(Message.of("binary", StoredState.BINARY));
        publisher.publish("empty", "");
        publish(publisher, "many", 0, 150);
        take(155);
    }

    private void refusals() throws InterruptedException {
        SluiceClient client = connect(builder());
        assertRefused(() -> client.subscribe("t", "n == 1", got::add), Code.BAD_FILTER, "");
        assertRefused(() -> client.subscribe("#/t", "", got::add), Code.BAD_TOPIC, "");
        assertRefused(() -> client.subscribe("t", "", fromEarliest(), got::add), Code.NOT_FOUND, "");
        assertRefused(() -> client.deleteSubscription("none"), Code.NOT_FOUND, "");
        client.subscribe("t", "", durable("full"), got::add).unsubscribe();
        assertRefused(() -> client.subscribe("t", "", group("full"), got::add), Code.CONFLICT, "");
        client.subscribe("t", "", got::add);
        assertRefused(() -> client.publish("a/+", "{}"), Code.BAD_TOPIC, "");
        client.send(Message.of("t", "before"));
        client.send(Message.of("t", "x".repeat(1100)));
        client.send(Message.of("t", "after"));
        assertRefused(client::flush, Code.BACKLOG_FULL, "");
        take(2);
    }

    private void subscribing() throws InterruptedException {
        SluiceClient client = connect(builder());
        Subscription small = client.subscribe("t/+", "n < 2", got::add);
        Subscription odd = client.subscribe("t/#", "n IN (1, 3)", got::add);
        publish(client, "t/a", 0, 4);
        take(4);
        small.replace("n >= 3");
        assertRefused(() -> small.replace("n >"), Code.BAD_FILTER, "");
        publish(client, "t/a", 0, 4);
        take(3);
        // The requests do not wait for the publishes, so their answers must mark the points of change.
        client.send(Message.of("t/a", json(1)));
        var unsubscribed = odd.unsubscribeAsync();
        client.send(Message.of("t/a", json(3)));
        small.unsubscribe();
        unsubscribed.join();
        publish(client, "t/a", 0, 4);
        got.clear();
    }

    private void durableSubscription() throws InterruptedException {
        SluiceClient first = connect(builder());
        first.subscribe("t", "n > 0", durable("billing"), got::add).unsubscribe();
        SluiceClient publisher = connect(builder());
        publish(publisher, "t", 0, 4);
        Subscription billing =
                first.subscribe("t", "n > 0", durable("billing").window(1).manualAck(), got::add);
        next(got).ack();
        next(got);
        billing.replace("n > 4");
        publish(publisher, "t", 4, 6);

        SluiceClient second = connect(builder());
        second.subscribe("t", "n > 4", durable("billing").manualAck(), got::add);
        take(3).forEach(Message::ack);
        assertRefused(() -> second.deleteSubscription("none"), Code.NOT_FOUND, "");
        publisher.deleteSubscription("billing");
        assertRefused(() -> second.deleteSubscription("billing"), Code.NOT_FOUND, "");
    }

    private void queueGroup() throws InterruptedException {
        SluiceClient publisher = connect(builder());
        publisher.subscribe("dead-letter/#", "", got::add);
        Subscription first = connect(builder())
                .subscribe("jobs", "", group("workers").window(1).manualAck(), got::add);
        publish(publisher, "jobs", 0, 1);
        next(got).nack();
        next(got).nack();
        assertThat(next(got).topic()).isEqualTo("dead-letter/workers");
        publish(publisher, "jobs", 1, 3);
        next(got).ack();
        next(got);

        SluiceClient other = connect(builder());
        assertRefused(() -> other.subscribe("jobs", "n > 1", group("workers"), got::add), Code.CONFLICT, "");
        Subscription second = other.subscribe("jobs", "", group("workers").manualAck(), got::add);
        first.unsubscribe();
        next(got).ack();
        second.unsubscribe();
        publisher.deleteSubscription("workers");
    }

    private void replay() throws InterruptedException {
        SluiceClient client = connect(builder());
        for (int n = 0; n < 4; n++) {
            client.publish("logs/app", json(n) + " ".repeat(400));
        }
        publish(client, "orders/eu", 0, 5);
        Subscription earliest = client.subscribe("orders/#", "n <> 1", fromEarliest(), got::add);
        long offset = take(4).get(2).offset();
        publish(client, "orders/us", 5, 6);
        take(1);
        earliest.unsubscribe();
        Subscription later = client.subscribe("orders/#", "", fromOffset(offset), got::add);
        take(3);
        later.unsubscribe();
        client.subscribe("orders/us", "", fromTime(Instant.parse("2020-01-01T00:00:00Z")), got::add);
        take(1);
        // The first two have expired by size.
        client.subscribe("logs/#", "", fromOffset(1), got::add);
        take(2);
    }

    private void lastValueCache() throws InterruptedException {
        SluiceClient client = connect(builder());
        List<String> symbols = List.of("\"A\"", "\"B\"", "\"A\"", "\"C\"");
        for (int n = 0; n < symbols.size(); n++) {
            client.publish("prices/x", price(symbols.get(n), n));
        }
        client.subscribe("prices/#", "symbol <> 'C'", lastValues(), got::add);
        take(2);
        client.publish("prices/x", price("\"B\"", 4));
        take(1);
    }

    private void login() throws InterruptedException {
        assertRefused(() -> connect(builder()), Code.UNAUTHENTICATED, "");
        assertRefused(() -> connect(builder().login("ann", "wrong")), Code.UNAUTHENTICATED, "");
        SluiceClient ann = connect(builder().login("ann", "pw"));
        ann.subscribe("#", "", got::add);
        ann.subscribe("t", "", durable("private"), got::add).unsubscribe();
        SluiceClient sensor = connect(builder().token("sluice_73656e736f72_" + "t".repeat(43)));
        sensor.publish("readings/1", json(1));
        take(1);
        assertRefused(() -> sensor.publish("t", "{}"), Code.FORBIDDEN, "");
        assertRefused(() -> sensor.subscribe("#", "", got::add), Code.FORBIDDEN, "");
        assertRefused(() -> connect(builder().login("bob", "pw")).deleteSubscription("private"), Code.FORBIDDEN, "");
    }

    /** What a full buffer drops depends on timing, so these subscribers keep up. */
    private void dropOldest() throws InterruptedException {
        assertRefused(() -> connect(builder().keepNewestWhenSlow("a +")), Code.BAD_REQUEST, "");
        connect(builder().dropOldestWhenSlow()).subscribe("t", "", got::add);
        connect(builder().keepNewestWhenSlow("n")).subscribe("t", "", got::add);
        publish(connect(builder()), "t", 0, 3);
        take(6);
    }

    private void resend() throws InterruptedException {
        SluiceClient subscriber = connect(builder());
        subscriber.subscribe("#", "", got::add);
        subscriber.subscribe("stored", "", durable("d"), got::add).unsubscribe();
        SluiceClient producer = connect(builder().reconnect(true));
        for (String topic : List.of("live", "stored")) {
            proxy.loseNextAck();
            producer.publish(topic, json(1));
            producer.publish(topic, json(2));
            take(2);
        }
        proxy.loseNextAck();
        assertRefused(() -> producer.publish("stored", "x".repeat(1100)), Code.BACKLOG_FULL, "");
        producer.publish("live", json(3));
        take(1);
        subscriber.subscribe("stored", "", durable("d").manualAck(), got::add);
        take(2);
    }

    private void commands() throws Exception {
        run("", "sub", "--name", "billing", "--topic", "orders/#", "--idle-exit", "0.5", "n > 0");
        run("{\"n\":0}\n{\"n\":1}\n{\"n\":2}\n", "pub", "--topic", "orders/eu", "--header", "desk=equities");
        run("not JSON\n", "pub", "--topic", "orders/raw", "--raw");
        run("", "sub", "--name", "billing", "--topic", "orders/#", "--count", "2", "n > 0");
        run("", "sub", "--topic", "orders/#", "--from", "earliest", "--count", "4");
        run("", "unsubscribe", "billing");
    }

    private void run(String input, String... arguments) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(List.of(launcher));
        command.addAll(List.of(arguments));
        command.add("--server=" + proxy.address());
        Process process = new ProcessBuilder(command).start();
        process.getOutputStream().write(input.getBytes(UTF_8));
        process.getOutputStream().close();
        String errors = new String(process.getErrorStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(errors).isZero();
    }

    private SluiceClient.Builder builder() {
        return SluiceClient.builder(proxy.address()).reconnect(false);
    }

    private SluiceClient connect(SluiceClient.Builder builder) {
        SluiceClient client = builder.connect();
        clients.add(client);
        return client;
    }

    private List<Message> take(int count) throws InterruptedException {
        List<Message> messages = new ArrayList<>();
        while (messages.size() < count) {
            messages.add(next(got));
        }
        return messages;
    }
}
