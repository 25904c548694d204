package io.sluice.broker;

import static io.sluice.broker.StoredState.json;
import static io.sluice.client.SubscribeOptions.queue;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.broker.internal.store.MutationBatch;
import io.sluice.broker.internal.store.rocks.RocksStore;
import io.sluice.client.Message;
import io.sluice.client.QueueDefinition;
import io.sluice.client.QueueInfo;
import io.sluice.client.QueuedEvent;
import io.sluice.client.SetFilter;
import io.sluice.client.SluiceClient;
import io.sluice.client.SluiceException.Code;
import java.net.BindException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Opens copies of a released broker's folder with the kinds of state that format 1 lacks. Its README lists them. */
class ManagedStateTest extends ManagedState {
    private Receiver receiver;
    private SluiceClient atPeer;

    /** Another build on this machine may have the ports. It takes the receiver's first, and lets go of that last. */
    @BeforeEach
    void copyFolderAndTakePorts() throws Exception {
        copy(Path.of("src/test/data/format-2-managed"), data());
        for (int tries = 0; receiver == null; tries++) {
            try {
                receiver = closeLater(new Receiver(RECEIVER_PORT));
            } catch (BindException taken) {
                assertThat(tries).as("tries for the port %d", RECEIVER_PORT).isLessThan(600);
                Thread.sleep(100);
            }
        }
        startPeer();
        atPeer = closeLater(new StoredState(PEER_PORT)).client("bob");
        atPeer.admin().createQueue("pushed", QueueDefinition.empty().topic("pushed/#"));
    }

    @ParameterizedTest(name = "at start {0}")
    @ValueSource(ints = {1, 2})
    void everythingIsThereAndWorks(int starts) throws Exception {
        for (int i = 1; i < starts; i++) {
            reopen(managing());
        }
        reopen(posting());
        Map<String, String> notes = admin.peek("notes", 0)
                .map(QueuedEvent::message)
                .collect(toMap(note -> note.headers().get("name"), Message::text));

        checkWebhook(notes.get("webhook-id"));
        checkSet();
        checkMatchLists();
        checkFanOut();
        checkSettings();
        checkBackOff();
        checkBackfill();
        checkRules();
        checkBlockedRule();
        checkSubject();
        checkWills();
        checkBridges(notes.get("store"));
    }

    /** A key lasts a week, so the copy's is filed under today first. */
    @Test
    void anIdempotencyKeyIsStillKnown() throws Exception {
        List<Long> days = new ArrayList<>();
        try (RocksStore store = new RocksStore(data())) {
            store.open();
            MutationBatch batch = new MutationBatch();
            store.scan(new byte[] {'Y'}, new byte[] {'Z'}, (key, value) -> {
                days.add(ByteBuffer.wrap(key).getLong(1));
                batch.put(
                        ByteBuffer.wrap(key.clone())
                                .putLong(1, dayOf(Instant.now()))
                                .array(),
                        value);
                return true;
            });
            store.write(batch);
        }
        reopen(managing());

        assertThat(postWithKey()).contains("\"duplicate\":true");
        assertThat(admin.peek("once", 0).map(event -> dayOf(event.time()))).isEqualTo(days);
    }

    /** Some of them show in no other way, and a writer that is run again may miss one. */
    @Test
    void theFolderHasTheKeysThatFormat1Lacks() throws Exception {
        try (RocksStore store = new RocksStore(data())) {
            store.open();
            for (byte letter : "FGILNORSY".getBytes(UTF_8)) {
                List<byte[]> keys = new ArrayList<>();
                store.scan(new byte[] {letter}, new byte[] {(byte) (letter + 1)}, (key, value) -> keys.add(key));
                assertThat(keys).as("the keys under %c", (char) letter).isNotEmpty();
            }
        }
    }

    private static long dayOf(Instant time) {
        return LocalDate.ofInstant(time, ZoneOffset.UTC).toEpochDay();
    }

    private void checkWebhook(String id) throws Exception {
        Receiver.Request request = receiver.next().answer(200);
        assertThat(List.of(request.line(), request.id(), request.body()))
                .containsExactly("POST /hook HTTP/1.1", id, json(0));
        long seconds = Long.parseLong(request.headers().get("webhook-timestamp"));
        assertThat(Signatures.standard(id, seconds, json(0)))
                .contains("webhook-signature: " + request.headers().get("webhook-signature"));
        until(() -> admin.queue("hook").events() == 0);
    }

    private void checkSet() {
        SetFilter filter = admin.filter("people", "ann");
        assertThat(List.of(filter.where(), filter.topic(), filter.payload(), filter.expires()))
                .containsExactly("n IN (1, 2)", "alerts/+", "{\"to\":\"é\"}", FAR_AWAY);
        assertThat(admin.set("people").owner()).isEqualTo("ann");
        assertThat(admin.match("people", "alerts/x", json(1)).ids()).containsExactly("ann");
        assertThat(admin.match("people", "alerts/x", json(9)).ids()).isEmpty();
        assertThat(admin.match("people", "other", json(2)).ids()).containsExactlyInAnyOrderElementsOf(MANY);
    }

    /** A short list, a long one, a dead letter's, and that of a new event. */
    private void checkMatchLists() throws InterruptedException {
        assertThat(admin.peekDeadLetters("strict", 0))
                .extracting(letter -> letter.reason() + " " + letter.failures())
                .containsExactly("rejected 1");
        assertThat(admin.redrive("strict")).isOne();
        assertThat(drain(ann, "strict", 1).get(0).matches()).containsExactly("ann");

        ann.publish("alerts/z", json(1));
        List<Message> matched = drain(ann, ann.subscribe(queue("matched").payloads(), got::add), 4);
        assertThat(matched)
                .allSatisfy(message -> assertThat(message.payloads()).isEqualTo(Map.of("ann", "{\"to\":\"é\"}")))
                .extracting(message -> message.topic() + " " + message.matches().size())
                .containsExactly("alerts/x 1", "alerts/x 21", "alerts/y 1", "alerts/z 1");
        assertThat(matched.get(1).matches()).containsAll(MANY);
    }

    private void checkFanOut() throws InterruptedException {
        assertThat(admin.queues().filter(queue -> queue.name().startsWith("wide-")))
                .hasSize(WIDE)
                .allMatch(queue -> queue.events() == 1);
        assertThat(drain(ann, "wide-0", 1).get(0).matches()).containsExactly("seven");
        assertThat(drain(ann, "wide-1", 1).get(0).text()).isEqualTo(json(7));
    }

    private void checkSettings() throws InterruptedException {
        QueueInfo tuned = admin.queue("tuned");
        assertThat(List.of(tuned.owner(), tuned.topic(), tuned.where(), tuned.maxBacklog(), tuned.maxTries()))
                .containsExactly("ann", "tuned/#", "n >= 0", 4096L, 7);
        assertThat(List.of(tuned.expire(), tuned.ackTimeout(), tuned.retryFirst(), tuned.retryLongest()))
                .containsExactly(DECADE, Duration.ofSeconds(77), Duration.ofMillis(3), Duration.ofSeconds(9));
        assertThat(tuned.isExclusive()).isFalse();
        assertThat(admin.queue("matched").isExclusive()).isTrue();
        assertRefused(() -> clients.client("bob").subscribe(queue("tuned"), got::add), Code.FORBIDDEN, "");

        publish(ann, "tuned/x", 0, 200);
        until(() -> admin.queue("tuned").bytes() <= 4096);
        assertThat(peek("tuned")).as("the oldest are dropped").endsWith(199).doesNotContain(0);
    }

    /** No back-off can last a century, so this one is only checked while it lasts. */
    private void checkBackOff() throws InterruptedException {
        QueuedEvent failed = admin.peek("patient", 0).findFirst().orElseThrow();
        assertThat(failed.failures()).isOne();
        if (failed.time().plus(DECADE).isAfter(Instant.now().plusSeconds(600))) {
            ann.publish("patient", json(2));
            assertThat(drain(ann, "patient", 1))
                    .extracting(StoreFixture::number)
                    .containsExactly(2);
            assertThat(peek("patient")).containsExactly(1);
        }
    }

    private void checkBackfill() throws InterruptedException {
        assertThat(admin.queue("filling").isBackfilling()).isTrue();
        ann.publish("past", json(40));
        assertThat(drain(ann, "filling", 41)).extracting(StoreFixture::number).isEqualTo(range(0, 41));
    }

    /** Readings 1, 2 and 2 are in the rules' cells, and 3 is in their agendas. The last one here only moves the time on. */
    private void checkRules() throws InterruptedException {
        assertThat(admin.rule("change").watermark()).isEqualTo(FAR_AWAY.plusSeconds(10));
        publishReading(15, 2);
        publishReading(30, 4);
        publishReading(1000, 0);
        Map<String, String> expected = Map.of(
                "tumbling", "{c:6,d:4,s:14,a:2.3333333333333335,v:true,lo:1,hi:4,f:1,l:4}",
                "hopping", "{s:14}{s:14}",
                "sliding", "{s:1}{s:3}{s:5}{s:7}{s:10}{s:14}",
                "session", "{s:14}",
                "change", "{n:1}{n:2}{n:3}{n:4}",
                "throttle", "{n:1}{n:2}",
                "silent", "{n:4}",
                "followed", "{f:1,n:4}{f:2,n:4}{f:2,n:4}{f:2,n:4}{f:3,n:4}",
                "unfollowed", "{n:1}{n:2}{n:2}{n:2}{n:3}{n:4}");
        Map<String, String> rows = drain(ann, "rows", 28).stream()
                .collect(groupingBy(
                        row -> row.headers().get("sluice-rule"),
                        mapping(row -> row.text().replace("\"", ""), joining())));
        assertThat(rows).isEqualTo(expected);
    }

    private void checkBlockedRule() throws InterruptedException {
        admin.updateQueue("full", QueueDefinition.empty().maxBacklog(4096));
        publish(ann, "originals", 4, 5);
        publish(ann, "originals", 7, 8);
        assertThat(drain(ann, "full", 3)).extracting(StoreFixture::number).containsExactly(5, 6, 7);
    }

    /** The stored rights hold while the subject is away, and against an older token. */
    private void checkSubject() throws Exception {
        assertThat(RawText.get(broker, "/users?search=dev", "root:pw")).contains("1048576");
        ann.publish("mine/x", json(1));
        assertThat(subject(1000, "#").queue("subject").owner()).isEqualTo("dev");
        ann.publish("theirs", json(2));
        ann.publish("mine/x", json(3));
        assertThat(peek("subject")).containsExactly(0, 1, 3);
    }

    /** A clean start ends the session, and with it the will's delay. */
    private void checkWills() throws Exception {
        assertWill("wills/prompt");
        RawMqtt client = closeLater(new RawMqtt(RawText.port(broker), 5));
        assertThat(client.connect(0xC0 | RawMqtt.CLEAN, 0, client.with(), "delayed", "ann", "pw"))
                .isEqualTo("CONNACK");
        assertWill("wills/delayed");
    }

    private void assertWill(String topic) throws InterruptedException {
        Message will = drain(ann, "wills", 1).get(0);
        assertThat(List.of(will.topic(), will.text(), will.headers().get("k"))).containsExactly(topic, "gone", "é");
    }

    /** The peer is a new one, so the pulling bridge makes its queue there again. */
    private void checkBridges(String storeId) throws Exception {
        assertThat(storeId()).isEqualTo(storeId);
        assertThat(RawText.get(broker, "/inboxes/other:1", "ann:pw")).contains("\"position\":\"5-7\"");
        assertThat(call("POST /inboxes/other:1?after=0-0", BATCH)).contains(" 409 ");

        publish(ann, "pushed/x", 0, 1);
        publish(ann, "pushed/x", 4, 5);
        assertThat(drain(atPeer, "pushed", 3))
                .allSatisfy(message -> assertThat(message.headers()).containsEntry("sluice-via", storeId))
                .extracting(StoreFixture::number)
                .containsExactly(2, 3, 4);

        until(() -> atPeer.admin().queues().anyMatch(queue -> queue.name().startsWith("bridge:pull:")));
        publish(atPeer, "far", 0, 1);
        publish(atPeer, "far", 2, 3);
        assertThat(drain(ann, "arrived", 2)).extracting(StoreFixture::number).containsExactly(1, 2);
    }

    private List<Integer> peek(String name) {
        return root.peek(name, 0).map(event -> number(event.message())).toList();
    }

    private List<Message> drain(SluiceClient client, String name, int count) throws InterruptedException {
        return drain(client, client.subscribe(queue(name), got::add), count);
    }
}
