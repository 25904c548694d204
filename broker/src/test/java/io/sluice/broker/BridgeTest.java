package io.sluice.broker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.client.BridgeDefinition;
import io.sluice.client.Message;
import io.sluice.client.QueueDefinition;
import io.sluice.client.SetFilter;
import io.sluice.client.SluiceAdmin;
import io.sluice.client.SluiceClient;
import io.sluice.client.SubscribeOptions;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Random;
import java.util.function.BooleanSupplier;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Bridges between brokers in this process, over real sockets. */
class BridgeTest extends UsersFixture {
    private static final String ALL = "/%23";

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    @Tag("slow")
    void whatMatchesCrossesOnceAndInOrderWithItsHeadersAcrossRestarts(boolean isPull) throws Exception {
        Broker source = site("source").start();
        Broker target = site("target").start();
        admin(target).createQueue("q", QueueDefinition.empty().exclusive());
        bridge(isPull, source, target, definition -> definition.where("n >= 0"));
        try (SluiceClient client = SluiceClient.connect(source.address())) {
            client.publish(Message.of("t/a", "{\"n\":\"0\"}").asRow().withHeader("h", "é"));
            client.publish("t/a", "{\"n\":-1}");
            awaitDepth(target, "q", 1);
            target.close();
            publish(client, "t/b", 1, 5000);
        }
        source.close();

        source = start(site("source").port(RawText.port(source)));
        target = start(site("target").port(RawText.port(target)));
        connect(source).publish("t/b", "{\"n\":5000}");

        connect(target).subscribe(SubscribeOptions.queue("q"), got::add);
        Message first = next(got);
        assertThat(first.isRow()).isTrue();
        assertThat(first.topic()).isEqualTo("t/a");
        assertThat(first.headers()).containsEntry("h", "é").containsKey("sluice-via");
        assertThat(takeNumbers(5000)).isEqualTo(range(1, 5001));
        SluiceAdmin owner = admin(isPull ? target : source);
        until(() -> owner.bridge("b").lag().equals(OptionalLong.of(0)));
        assertThat(owner.deleteBridge("b")).isEmpty();
        assertThat(admin(source).queues()).isEmpty();
    }

    @Test
    void aRingOfPullsAndPushesDeliversEachEventOnceOnEachBroker() throws Exception {
        List<Broker> ring = List.of(start(site("a")), start(site("b")), start(site("c")));
        for (int i = 0; i < 3; i++) {
            admin(ring.get(i)).createQueue("q", QueueDefinition.empty());
        }
        admin(ring.get(0)).createBridge("ab", BridgeDefinition.to(url(ring.get(1))));
        admin(ring.get(2)).createBridge("bc", BridgeDefinition.from(url(ring.get(1)) + ALL));
        admin(ring.get(2)).createBridge("ca", BridgeDefinition.to(url(ring.get(0))));

        for (int i = 0; i < 3; i++) {
            publish(connect(ring.get(i)), "t", 100 * i, 100 * i + 100);
        }

        for (Broker each : ring) {
            awaitDepth(each, "q", 300);
        }
        for (Broker each : ring) {
            SluiceAdmin admin = admin(each);
            until(() -> admin.queues().allMatch(queue -> queue.name().equals("q") || queue.events() == 0));
        }
        for (Broker each : ring) {
            connect(each).subscribe(SubscribeOptions.queue("q").window(1000).manualAck(), got::add);
            assertThat(takeNumbers(300)).containsExactlyInAnyOrderElementsOf(range(0, 300));
            assertThat(admin(each).queue("q").events()).isEqualTo(300);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    @Tag("slow")
    void aFullQueuePausesItAndAnEventThatIsTooLargeBecomesADeadLetter(boolean isPull) throws Exception {
        Broker source = start(site("source"));
        Broker target = start(site("target").maxFrameBytes(64 << 10));
        admin(target)
                .createQueue("q", QueueDefinition.empty().topic("t").exclusive().maxBacklog(4096));
        SluiceAdmin owner = bridge(isPull, source, target, definition -> definition);
        SluiceClient client = connect(source);
        client.publish(Message.of("t", new byte[100_000]));
        publish(client, "t", 0, 300);
        until(() -> owner.bridge("b").state().equals("paused"));
        assertThat(owner.bridge("b").lastError()).contains("max-backlog");
        // The lag goes on growing, though no batch is taken.
        publish(client, "t", 300, 700);
        until(() -> owner.bridge("b").lag().orElse(0) > 400);
        assertThat(RawText.get(isPull ? target : source, "/metrics", ""))
                .contains("sluice_bridge_running{name=\"b\"} 0", "sluice_bridge_dead_letters_total{name=\"b\"} 1");

        connect(target).subscribe(SubscribeOptions.queue("q"), got::add);

        assertThat(takeNumbers(700)).isEqualTo(range(0, 700));
        assertThat(owner.bridge("b").deadLetters()).isOne();
        connect(isPull ? target : source).subscribe("dead-letter/b", "", SubscribeOptions.fromEarliest(), got::add);
        Message letter = next(got);
        assertThat(letter.headers().get("sluice-reason")).contains("the broker's limit is");
        assertThat(letter.body()).hasSize(isPull ? 0 : 100_000);
    }

    @Test
    void aSetAtTheSourceChoosesAndIntoRenames() throws Exception {
        Broker source = start(site("source"));
        Broker target = start(site("target"));
        admin(source).putFilter("people", SetFilter.of("ann", "n = 1"));
        connect(target).subscribe("#", "", got::add);
        bridge(true, source, target, definition -> definition.set("people").into("far"));

        publish(connect(source), "t", 0, 2);

        Message event = next(got);
        assertThat(event.topic() + event.text() + event.headers().get("sluice-matches"))
                .isEqualTo("far{\"n\":1}[\"ann\"]");
    }

    @Test
    void aSourceThatHasLostItsDataGoesOnWithItsNewEvents() throws Exception {
        Broker source = site("source").start();
        Broker target = start(site("target"));
        connect(target).subscribe("t", "", got::add);
        bridge(true, source, target, definition -> definition);
        try (SluiceClient client = SluiceClient.connect(source.address())) {
            publish(client, "t", 0, 10);
        }
        assertThat(takeNumbers(10)).isEqualTo(range(0, 10));
        source.close();

        Broker empty = start(site("new-disk").port(RawText.port(source)));
        SluiceAdmin admin = admin(empty);
        until(() -> admin.queues().count() == 1);
        publish(connect(empty), "t", 10, 12);

        assertThat(takeNumbers(2)).isEqualTo(range(10, 12));
    }

    @Test
    void whatIsWrongIsSaidWhenItIsMadeAndNoSecretIsShown() throws Exception {
        startWith("site publish=in/# subscribe=out/#");
        Broker other = start(site("other"));
        SluiceAdmin admin = admin(other);
        BridgeDefinition push = BridgeDefinition.to(url(broker));
        Map.of(
                        push,
                        "cannot make the bridge to " + url(broker),
                        push.setting("token", "not-the-token"),
                        "cannot make the bridge",
                        push.setting("pasword", "x"),
                        "no setting 'pasword'",
                        push.into("t"),
                        "only a bridge that pulls",
                        BridgeDefinition.from(url(broker) + "/secret").setting("token", token("site")),
                        "may not",
                        BridgeDefinition.to(url(other)),
                        "that is this broker",
                        BridgeDefinition.to("sluice://127.0.0.1:1"),
                        "cannot connect",
                        BridgeDefinition.to("kafka://127.0.0.1:1/t"),
                        "sluice-kafka",
                        BridgeDefinition.to("sluice://ann:a/not-the-token@127.0.0.1:1"),
                        "%2F",
                        BridgeDefinition.to("127.0.0.1"),
                        "a bridge's URL is")
                .forEach((wrong, reason) -> assertThatThrownBy(() -> admin.createBridge("b", wrong))
                        .hasMessageContaining(reason)
                        .hasMessageNotContaining("not-the-token"));
        assertThat(admin.bridges()).isEmpty();
        assertThat(admin.queues()).isEmpty();

        BridgeDefinition right = BridgeDefinition.to("sluice://" + token("site") + "@" + broker.address());
        assertThat(admin.createBridge("b", right).created()).isTrue();
        assertThat(admin.createBridge("b", right).created()).isFalse();
        assertThatThrownBy(() -> admin.createBridge("b", right.topic("t"))).hasMessageContaining("another definition");
        connect(other).publish("forbidden", "{}");
        until(() -> admin.bridge("b").state().equals("failing"));
        assertThat(admin.bridge("b").toJson()).contains("may not publish").doesNotContain(token("site"));

        client("root").subscribe("forbidden", "", got::add);
        reloadWith("site publish=#");
        assertThat(next(got).topic()).isEqualTo("forbidden");
        call("PUT /bridges/x", "{`to`:`sluice://127.0.0.1:1`}", bearer("site")).isError(403);
    }

    @Test
    void aBridgeOutlastsItsMakerAndNoReaderCanTakeItsEvents() throws Exception {
        startWith("bob admin", "ann publish=# subscribe=#");
        Broker other = start(site("other"));
        connect(other).subscribe("t", "", got::add);
        client("bob").admin().createBridge("b", BridgeDefinition.to(url(other)));
        String queue = client("root").admin().queues().findFirst().orElseThrow().name();

        reloadWith("ann publish=# subscribe=#");
        client("ann").publish("t", "still");

        assertThat(next(got).text()).isEqualTo("still");
        assertThatThrownBy(() -> client("ann").subscribe(SubscribeOptions.queue(queue), got::add))
                .hasMessageContaining("another user's");
        callAs("ann", "POST /queues/" + queue + "/forward").isError(403);
    }

    @Test
    void aBatchThatIsRepeatedOrMalformedIsRefused() throws Exception {
        broker = start(storing());
        // It ends at 5-7, and has one event: the topic t, no headers, and the body 1.
        byte[] batch = {5, 7, 0, 0, 0, 1, 't', 0, 1, '1'};
        assertThat(send("POST /inboxes/b:1?after=0-0", batch).at("position")).isEqualTo("5-7");
        send("POST /inboxes/b:1?after=0-0", batch).isError(409, "moved on");
        Random random = new Random(1);
        for (int i = 0; i < 200; i++) {
            byte[] changed = Arrays.copyOf(batch, random.nextInt(1, 20));
            changed[random.nextInt(changed.length)] = (byte) random.nextInt();
            assertThat(send("POST /inboxes/b:1?after=1-1", changed).status()).isIn(200, 400, 409);
        }
        assertThat(call("GET /inboxes/b:1").at("position")).isEqualTo("5-7");
    }

    /** Returns the broker that has it. */
    private SluiceAdmin bridge(boolean isPull, Broker source, Broker target, UnaryOperator<BridgeDefinition> change) {
        SluiceAdmin owner = admin(isPull ? target : source);
        owner.createBridge(
                "b",
                change.apply(isPull ? BridgeDefinition.from(url(source) + ALL) : BridgeDefinition.to(url(target))));
        return owner;
    }

    private Broker.Builder site(String name) {
        return settings().data(folder.resolve(name));
    }

    private static String url(Broker other) {
        return "sluice://" + other.address();
    }

    private static SluiceAdmin admin(Broker other) {
        return SluiceClient.builder(other.address()).admin();
    }

    private static void awaitDepth(Broker other, String queue, long events) throws InterruptedException {
        SluiceAdmin admin = admin(other);
        until(() -> admin.queue(queue).events() >= events);
    }

    /** The test's timeout ends it. */
    private static void until(BooleanSupplier condition) throws InterruptedException {
        while (!condition.getAsBoolean()) {
            Thread.sleep(10);
        }
    }
}
