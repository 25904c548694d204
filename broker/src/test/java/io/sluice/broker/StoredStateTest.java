package io.sluice.broker;

import static io.sluice.broker.RawMqtt.RETAIN;
import static io.sluice.broker.StoredState.BINARY;
import static io.sluice.broker.StoredState.CENTURY;
import static io.sluice.broker.StoredState.CONTENT_TYPE;
import static io.sluice.broker.StoredState.CORRELATION_DATA;
import static io.sluice.broker.StoredState.DUP;
import static io.sluice.broker.StoredState.LONG;
import static io.sluice.broker.StoredState.MESSAGE_EXPIRY;
import static io.sluice.broker.StoredState.MQTT_VERSIONS;
import static io.sluice.broker.StoredState.PAYLOAD_FORMAT;
import static io.sluice.broker.StoredState.PUBACK;
import static io.sluice.broker.StoredState.PUBCOMP;
import static io.sluice.broker.StoredState.PUBLISH_QOS_2;
import static io.sluice.broker.StoredState.PUBREC;
import static io.sluice.broker.StoredState.PUBREL;
import static io.sluice.broker.StoredState.RESPONSE_TOPIC;
import static io.sluice.broker.StoredState.SUBSCRIPTION_ID;
import static io.sluice.broker.StoredState.USERS;
import static io.sluice.broker.StoredState.USER_PROPERTY;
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
import io.sluice.client.QueueDefinition;
import io.sluice.client.SetFilter;
import io.sluice.client.SluiceAdmin;
import io.sluice.client.SluiceClient;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.SubscribeOptions;
import io.sluice.client.Subscription;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Opens copies of the folders that a released broker wrote. Their README says what they hold. */
class StoredStateTest extends StoreFixture {
    private StoredState clients;
    private SluiceClient ann;

    /** One broker serves all the checks, each on topics of its own, since a start takes longer than they do. */
    @ParameterizedTest(name = "{0}, at start {1}")
    @CsvSource({
        "format-1-stopped, 1",
        "format-1-stopped, 2",
        "format-1-killed, 1",
        "format-1-killed, 2",
        "format-2-stopped, 1",
        "format-2-killed, 1",
        "format-2-killed, 2"
    })
    void everythingIsThereAndWorks(String name, int starts) throws Exception {
        copy(Path.of("src/test/data", name), data());
        for (int i = 0; i < starts; i++) {
            reopen();
        }
        checkListing();
        checkOwners();
        checkDurableSubscriptions();
        checkDeletedQueue();
        checkGroupAndDeadLetters();
        checkStomp();
        checkHistory();
        checkLastValues();
        checkProducer();
        checkRetainedMessages();
        for (int version : MQTT_VERSIONS) {
            checkOutgoingInFlight(version);
            checkIncomingInFlight(version);
            checkOfflineSession(version);
        }
        checkIncomingWasTakenOnce();
        checkSubscriptionOptions();
        checkSharedSubscription();
        checkSessionExpiry();

        reopen();
        checkChangesLast();
    }

    @ParameterizedTest(name = "{0}")
    @ValueSource(strings = {"format-1-stopped", "format-1-killed"})
    @Tag("slow")
    void aMigratedFolderTakesSetsAndManagedQueues(String name) throws Exception {
        copy(Path.of("src/test/data", name), data());
        reopen();
        SluiceAdmin admin = ann.admin();
        admin.putFilter("s", SetFilter.of("small", "n < 2"));
        admin.putFilter("s", SetFilter.of("one", "n = 1"));
        admin.createQueue(
                "past",
                QueueDefinition.empty().topic("orders/#").set("s").exclusive().fromEarliest());
        admin.updateQueue("billing", QueueDefinition.empty().set("s").maxBacklog(4096));
        admin.updateQueue("workers", QueueDefinition.empty().maxTries(7));
        assertThat(admin.queue("workers").deadLetters()).isEqualTo(1);
        assertThat(admin.peekDeadLetters("workers", 0)).hasSize(1);
        assertThat(admin.redrive("workers"))
                .as("a dead letter of the older form")
                .isEqualTo(1);
        publish(ann, "orders/new", -1, 0);

        reopen();
        assertThat(ann.admin().queue("workers").maxTries()).isEqualTo(7);
        assertThat(ann.admin().peek("workers", 0))
                .extracting(event -> number(event.message()) + " failed " + event.failures())
                .containsExactly("1 failed 2", "2 failed 0", "0 failed 0");
        assertThat(joined("past", 3)).containsExactly("0 [small]", "1 [one, small]", "-1 [small]");
        assertThat(ann.admin().queue("billing").maxBacklog()).isEqualTo(4096);
        assertThat(ann.admin().purge("billing")).isEqualTo(4);
        // The queues have let go of events that the history shares.
        assertThat(drain(ann, "orders/#", "", fromEarliest(), 8))
                .extracting(Message::text)
                .startsWith(json(0), json(1));
    }

    private List<String> joined(String queue, int count) throws InterruptedException {
        Subscription subscription = ann.subscribe(SubscribeOptions.queue(queue), got::add);
        List<Message> messages = take(count);
        subscription.unsubscribe();
        return messages.stream()
                .map(message -> number(message) + " " + new TreeSet<>(message.matches()))
                .toList();
    }

    /** Every history is kept for a century, so that the folders' age changes nothing. */
    private void reopen() throws Exception {
        if (broker != null) {
            clients.close();
            broker.close();
        }
        broker = start(storing()
                .users(USERS)
                .maxTries(3)
                .retain("orders/#", CENTURY)
                .retain("logs/#", CENTURY)
                .retain("dead-letter/#", CENTURY)
                .keepLast("prices/#", "symbol")
                .keepLast("state/#", "$topic"));
        clients = closeLater(new StoredState(RawText.port(broker)));
        ann = clients.closeLater(listened().reconnect(false).login("ann", "pw").connect());
    }

    private void checkListing() throws IOException {
        assertListed("billing", "durable", 3, "\"user\":\"ann\"", "\"topic\":\"orders/#\"", "\"filter\":\"n >= 2\"");
        assertListed("audit", "durable", 5, "\"user\":\"bob\"");
        assertListed("ownerless", "durable", 1);
        assertListed("unused", "durable", 0);
        assertListed("workers", "group", 2, "\"user\":\"ann\"", "\"filter\":\"n < 10\"");
        assertListed("mail", "group", 2);
        assertListed("app.news", "durable", 1);
        assertListed("$retain:orders/%23", "history", 7);
        assertListed("$keep-last:prices/%23=symbol", "last_values", 5);
        assertThat(RawText.get(broker, "/subscriptions", "root:pw"))
                .contains("\"name\":\"$mqtt:away-4", "\"name\":\"$share:pool")
                .doesNotContain("\"deleted\"");
    }

    private void assertListed(String name, String kind, int events, String... more) throws IOException {
        String listed = RawText.get(broker, "/subscriptions/" + name, "root:pw");
        assertThat(listed).contains("\"kind\":\"" + kind + "\"", "\"backlog\":{\"events\":" + events + ",");
        Stream.of(more).forEach(member -> assertThat(listed).contains(member));
    }

    private void checkOwners() throws IOException {
        SluiceClient bob = clients.client("bob");
        assertRefused(() -> bob.subscribe("orders/#", "", durable("billing"), got::add), Code.FORBIDDEN, "");
        assertRefused(() -> bob.subscribe("jobs", "n < 10", group("workers"), got::add), Code.FORBIDDEN, "");
        assertRefused(() -> ann.deleteSubscription("audit"), Code.FORBIDDEN, "");
        assertRefused(() -> ann.deleteSubscription("ownerless"), Code.FORBIDDEN, "");
        clients.session(4, "away-4", "bob", "CONNACK 5");
        clients.session(5, "forever", "ann", "CONNACK 87");
    }

    /** The stored filters pick from new events before any subscriber gives them again. */
    private void checkDurableSubscriptions() throws Exception {
        publish(ann, "orders/new", -1, 0);
        publish(ann, "orders/new", 7, 8);
        List<Message> billing = drain(ann, "orders/#", "n >= 2", durable("billing"), 4);
        assertThat(billing)
                .extracting(message -> message.text() + " " + message.isRedelivered())
                .containsExactly("{\"n\":3} true", "{\"n\":4} false", "{\"n\":\"5\"} false", "{\"n\":7} false");
        assertThat(billing).extracting(Message::offset).isSorted().doesNotHaveDuplicates();

        List<Message> audit = drain(clients.client("bob"), "orders/#", "", durable("audit"), 7);
        assertThat(audit.subList(0, 3)).extracting(StoreFixture::number).containsExactly(0, 2, 4);
        assertThat(audit)
                .extracting(Message::isRedelivered)
                .containsExactly(true, true, true, true, true, false, false);
        assertThat(audit.get(2).offset()).isEqualTo(billing.get(1).offset());
        assertThat(audit.get(2).topic()).isEqualTo("orders/ü");
        assertThat(audit.get(2).headers()).isEqualTo(Map.of("k", "é"));
        assertThat(audit).extracting(Message::isRow).containsExactly(false, false, false, true, false, false, false);
        assertThat(audit.get(4).body()).isEqualTo(BINARY);

        assertThat(numbers("orders/#", "n = 0", durable("ownerless"), 1)).containsExactly(0);
        publish(ann, "quiet/x", 0, 3);
        assertThat(numbers("quiet/+", "n = 1", durable("unused"), 1)).containsExactly(1);
    }

    private void checkDeletedQueue() throws Exception {
        assertRefused(() -> clients.client("root").deleteSubscription("deleted"), Code.NOT_FOUND, "");
        drain(ann, "unwanted", "", durable("deleted"), 0);
        publish(ann, "unwanted", 3, 4);
        assertThat(numbers("unwanted", "", durable("deleted"), 1)).containsExactly(3);
    }

    private void checkGroupAndDeadLetters() throws Exception {
        Subscription letters = ann.subscribe("dead-letter/#", "", fromEarliest(), got::add);
        Message stored = next(got);
        assertThat(stored.topic() + " " + stored.text()).isEqualTo("dead-letter/workers " + json(0));
        assertThat(stored.headers()).containsEntry("sluice-topic", "jobs").containsKey("sluice-offset");

        List<Integer> tried = new ArrayList<>();
        Subscription member = ann.subscribe("jobs", "n < 10", group("workers").manualAck(), message -> {
            tried.add(number(message));
            message.nack();
        });
        assertThat(takeNumbers(2)).containsExactlyInAnyOrder(1, 2);
        member.unsubscribe();
        letters.unsubscribe();
        assertThat(tried).as("the tries that were left").containsExactlyInAnyOrder(1, 2, 2, 2);
    }

    private void checkStomp() throws IOException {
        RawText bob = clients.stomp("bob").frame("SUBSCRIBE", "id:1", "destination:/queue/mail");
        assertThat(bob.next())
                .contains("\ndestination:/queue/mail\n", "\npriority:4\n")
                .endsWith("\n\nfirst");
        assertThat(bob.next()).endsWith("\n\nsecond");
        RawText owner = clients.stomp("ann")
                .frame("SUBSCRIBE", "id:1", "destination:/topic/news", "durable-subscription-name:news");
        assertThat(owner.next()).endsWith("\n\nheadline");
    }

    private void checkHistory() throws Exception {
        // Every queue has let go of these by now, so this also checks the events' reference counts.
        assertThat(drain(ann, "orders/#", "", fromEarliest(), 9))
                .extracting(Message::text)
                .startsWith(json(0), json(1), json(2), json(3), json(4))
                .endsWith(json(-1), json(7));

        List<Message> left = drain(ann, "logs/#", "", fromEarliest(), 4);
        assertThat(left).extracting(StoreFixture::number).isEqualTo(range(6, 10));
        assertThat(numbers("logs/#", "", fromOffset(left.get(1).offset()), 3)).isEqualTo(range(7, 10));
        Instant sent = Instant.ofEpochMilli(Long.parseLong(left.get(2).headers().get("sent")));
        assertThat(numbers("logs/#", "", fromTime(sent), 2)).isEqualTo(range(8, 10));
        assertThat(heard).isEmpty();
        assertThat(numbers("logs/#", "", fromOffset(left.get(0).offset() - 1), 4))
                .isEqualTo(range(6, 10));
        assertThat(next(heard)).isEqualTo("expired");
    }

    /** Each kind of key is found again: a new event replaces the stored one. */
    private void checkLastValues() throws Exception {
        assertThat(numbers("prices/#", "", lastValues(), 5)).isEqualTo(range(1, 6));
        ann.publish("prices/y", price("\"A\"", 6));
        ann.publish("prices/y", price("\"7\"", 7));
        ann.publish("prices/y", price('"' + LONG + "1\"", 8));
        assertThat(numbers("prices/#", "", lastValues(), 5)).containsExactly(1, 5, 6, 7, 8);

        assertThat(numbers("state/#", "", lastValues(), 3)).isEqualTo(range(1, 4));
        ann.publish("state/" + LONG, json(4));
        ann.publish("state/b", json(5));
        assertThat(numbers("state/#", "", lastValues(), 3)).containsExactly(2, 4, 5);
    }

    /** The backlog now has room for the large events, so only the stored ranges can refuse them. */
    private void checkProducer() throws Exception {
        assertThat(clients.produce(7)).containsExactly(2L, 3L, 5L);
        assertThat(numbers("feed", "", durable("feed"), 4)).containsExactly(1, 4, 6, 7);
    }

    private void checkRetainedMessages() throws IOException {
        RawMqtt subscriber = clients.mqtt(5);
        subscriber.subscribe("kept/#", 2);
        assertThat(receive(subscriber, 4))
                .containsExactlyInAnyOrder(
                        "PUBLISH kept/qos0 zero 0 retain",
                        "PUBLISH kept/replaced new 2 retain",
                        "PUBLISH kept/" + LONG + " long 1 retain",
                        "PUBLISH kept/century rich 1 retain");
        clients.mqtt(4).publish("kept/" + LONG, "longer", 1, RETAIN);
        assertThat(subscriber.next()).isEqualTo("PUBLISH kept/" + LONG + " longer 1");
    }

    private void checkOutgoingInFlight(int version) throws IOException {
        String topic = "out/" + version;
        RawMqtt subscriber = clients.session(version, "out-" + version, "CONNACK present");
        List<String> resent = new ArrayList<>();
        for (int i = 0; i < 3; i++) {
            resent.add(subscriber.next() + " as " + subscriber.packetId);
        }
        assertThat(resent)
                .contains("PUBREL as 4")
                .containsSubsequence(
                        "PUBLISH " + topic + " unacknowledged 1 dup as 2",
                        "PUBLISH " + topic + " unreceived 2 dup as 5");
        subscriber.send(PUBACK, (short) 2).send(PUBCOMP, (short) 4);
        assertThat(subscriber.send(PUBREC, (short) 5).next()).isEqualTo("PUBREL");
        subscriber.send(PUBCOMP, (short) 5);
        assertNextIsNew(subscriber, topic);
        subscriber.disconnect();
    }

    /** Packet 7 was not released, so it is a duplicate. Packet 9 was, so it is new. */
    private void checkIncomingInFlight(int version) throws IOException {
        RawMqtt publisher = clients.session(version, "in-" + version, "CONNACK present");
        publisher.send(PUBLISH_QOS_2 | DUP, "in/" + version, (short) 7, publisher.with(), "unreleased".getBytes(UTF_8));
        assertThat(publisher.next()).isEqualTo("PUBREC");
        assertThat(publisher.send(PUBREL, (short) 7).next()).isEqualTo("PUBCOMP");
        assertThat(publisher.publish("in/" + version, "new", 2, 0)).isEqualTo("PUBREC");
    }

    private void checkIncomingWasTakenOnce() throws Exception {
        assertThat(drain(ann, "in/#", "", durable("inbox"), 8))
                .allSatisfy(message -> assertThat(message.headers()).isEmpty())
                .extracting(Message::text)
                .containsExactly("qos1", "completed", "unreleased", "qos1", "completed", "unreleased", "new", "new");
    }

    private void checkOfflineSession(int version) throws IOException {
        String topic = "away/" + version;
        RawMqtt publisher = clients.mqtt(version);
        publisher.publish(topic + "/all", "not queued at QoS 0", 0, 0);
        publisher.publish(topic + "/all", "three", 1, 0);
        publisher.publish(topic + "/qos0", "not queued for a subscription of QoS 0", 1, 0);
        publisher.publish(topic + "/where", json(0), 1, 0);
        publisher.publish(topic + "/where", json(3), 2, 0);

        RawMqtt subscriber = clients.session(version, "away-" + version, "CONNACK present");
        String all = "PUBLISH " + topic + "/all ";
        String where = "PUBLISH " + topic + "/where ";
        assertThat(receive(subscriber, 6))
                .containsSubsequence(all + "one 1", all + "two 2", all + "rich 1", all + "three 1")
                .containsSubsequence(where + json(2) + " 1", where + json(3) + " 1");
        assertNextIsNew(subscriber, topic + "/all");
        publisher.publish(topic + "/qos0", "live", 1, 0);
        assertThat(subscriber.next()).isEqualTo("PUBLISH " + topic + "/qos0 live 0");
        subscriber.disconnect();
    }

    /** No Local hides event 2, Retain As Published marks event 3, and the selector drops event 0. */
    private void checkSubscriptionOptions() throws IOException {
        publish(ann, "options", 0, 1);
        RawMqtt subscriber = clients.session(5, "options", "CONNACK present");
        assertThat(receive(subscriber, 2))
                .containsExactly("PUBLISH options " + json(1) + " 1 dup", "PUBLISH options " + json(3) + " 1 retain");
        assertNextIsNew(subscriber, "options");
        assertThat(subscriber.properties).containsEntry(SUBSCRIPTION_ID, "42");
    }

    /** The event that one member left unacknowledged goes to the other, and both are still members. */
    private void checkSharedSubscription() throws IOException {
        RawMqtt first = clients.session(4, "share-4", "CONNACK present");
        assertThat(receive(first, 2))
                .containsExactlyInAnyOrder("PUBLISH tasks " + json(0) + " 1", "PUBLISH tasks " + json(1) + " 1");
        assertThat(first.send(0xA2, (short) 2, "$share/pool/tasks").next()).isEqualTo("UNSUBACK");
        assertNextIsNew(clients.session(5, "share-5", "CONNACK present"), "tasks");
    }

    private void checkSessionExpiry() throws IOException {
        clients.session(5, "brief", "bob", "CONNACK");
        assertThat(clients.session(5, "forever", "bob", "CONNACK present").next())
                .isEqualTo("PUBLISH expiry waiting 1");
    }

    /** What the checks above acknowledged stays gone, and what they added stays. */
    private void checkChangesLast() throws Exception {
        for (String name : List.of("billing", "audit", "feed", "inbox", "deleted")) {
            assertListed(name, "durable", 0);
        }
        assertListed("workers", "group", 0);
        assertThat(numbers("dead-letter/#", "", fromEarliest(), 3)).containsExactlyInAnyOrder(0, 1, 2);
        assertThat(numbers("prices/#", "", lastValues(), 5)).containsExactly(1, 5, 6, 7, 8);
        assertThat(clients.produce(7)).containsExactly(2L, 3L, 5L);
        assertListed("feed", "durable", 0);
        RawMqtt subscriber = clients.mqtt(4);
        subscriber.subscribe("kept/" + LONG, 0);
        assertThat(subscriber.next()).isEqualTo("PUBLISH kept/" + LONG + " longer 0 retain");
        for (int version : MQTT_VERSIONS) {
            assertNextIsNew(clients.session(version, "out-" + version, "CONNACK present"), "out/" + version);
            String topic = "away/" + version + "/all";
            RawMqtt publisher = clients.mqtt(version);
            publisher.publish(topic, "not queued at QoS 0", 0, 0);
            publisher.publish(topic, "four", 1, 0);
            assertThat(clients.session(version, "away-" + version, "CONNACK present")
                            .next())
                    .isEqualTo("PUBLISH " + topic + " four 1");
        }
    }

    private List<Message> drain(SluiceClient client, String pattern, String filter, SubscribeOptions options, int count)
            throws InterruptedException {
        return drain(client, client.subscribe(pattern, filter, options, got::add), count);
    }

    private List<Integer> numbers(String pattern, String filter, SubscribeOptions options, int count)
            throws InterruptedException {
        return drain(ann, pattern, filter, options, count).stream()
                .map(StoreFixture::number)
                .toList();
    }

    /** Takes that many messages, and then sees each one's QoS through. */
    private static List<String> receive(RawMqtt subscriber, int count) throws IOException {
        List<String> packets = new ArrayList<>();
        List<Short> ids = new ArrayList<>();
        while (packets.size() < count) {
            String packet = subscriber.next();
            if (subscriber.version == 5 && packet.contains(" rich ")) {
                assertRich(subscriber.properties);
            }
            packets.add(packet);
            ids.add((short) subscriber.packetId);
        }
        for (int i = 0; i < count; i++) {
            if (packets.get(i).matches(".* 2( retain)?")) {
                assertThat(subscriber.send(PUBREC, ids.get(i)).next()).isEqualTo("PUBREL");
                subscriber.send(PUBCOMP, ids.get(i));
            } else if (ids.get(i) != 0) {
                subscriber.send(PUBACK, ids.get(i));
            }
        }
        return packets;
    }

    private static void assertRich(Map<Integer, String> properties) {
        assertThat(properties)
                .containsEntry(PAYLOAD_FORMAT, "1")
                .containsEntry(CONTENT_TYPE, "text/plain")
                .containsEntry(RESPONSE_TOPIC, "replies")
                .containsEntry(CORRELATION_DATA, "request 1")
                .containsEntry(USER_PROPERTY, "k=é,k=again");
        assertThat(Integer.toUnsignedLong(Integer.parseInt(properties.get(MESSAGE_EXPIRY))))
                .as("the seconds that are left of a century")
                .isBetween(CENTURY.toSeconds() / 10, CENTURY.toSeconds() - 1);
    }

    /** Nothing older is waiting if a new event is the next to come. */
    private void assertNextIsNew(RawMqtt subscriber, String topic) throws IOException {
        ann.publish(topic, json(99));
        assertThat(receive(subscriber, 1)).containsExactly("PUBLISH " + topic + " " + json(99) + " 1");
    }
}
