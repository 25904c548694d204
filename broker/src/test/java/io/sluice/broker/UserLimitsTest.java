package io.sluice.broker;

import static io.sluice.client.SubscribeOptions.durable;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.client.SluiceClient;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.Subscription;
import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Ann has the limit under test, and Bob has none. */
class UserLimitsTest extends UsersFixture {
    private static final String KILOBYTE = "x".repeat(1000);

    private void limit(String limits) throws IOException {
        startWith("ann publish=# subscribe=# " + limits, "bob publish=# subscribe=#");
    }

    private void awaitUse(String limit, long expected) throws InterruptedException {
        await("GET /users?search=ANN", Long.toString(expected), "users", 0, "use", limit);
    }

    private long depth(String queue) {
        return Long.parseLong(callAs("root", "GET /queues/" + queue).at("events"));
    }

    private void send(String topic, int events) {
        SluiceClient bob = client("bob");
        IntStream.range(0, events).forEach(n -> bob.publish(topic, "{\"n\":" + n + ",\"pad\":\"" + KILOBYTE + "\"}"));
    }

    @Test
    void connectionsOfAllProtocolsCountTogetherAndADeviceMayTakeItsOwnPlace() throws Exception {
        limit("max-connections=1");
        callAs("ann", "GET /status").ok();
        RawMqtt first = mqtt();
        assertThat(connect(first, "ann", "device", 0)).isEqualTo("CONNACK");

        assertRefused(
                () -> client("ann"),
                Code.LIMIT_REACHED,
                "the user 'ann' has reached its limit of 1 connections (max-connections)");
        assertThat(stomp("ann").next()).contains("max-connections");
        assertThat(connect(mqtt(), "ann", "other", 0)).isEqualTo("CONNACK 97");
        callAs("ann", "GET /status").isError(503, "max-connections");
        mqtt("bob");

        RawMqtt second = mqtt();
        assertThat(connect(second, "ann", "device", 0)).isEqualTo("CONNACK");
        assertThat(first.last()).isEqualTo("DISCONNECT 8e");
        awaitUse("connections", 1);
        second.disconnect();
        client("ann");
        assertThat(callAs("bob", "GET /metrics").ok())
                .contains("sluice_user_limit_refusals_total{limit=\"connections\"} 4");
    }

    @Test
    void storedSessionsCountUntilTheyEnd() throws Exception {
        limit("max-sessions=1");
        RawMqtt first = mqtt();
        connect(first, "ann", "one", 1000);
        first.disconnect();
        startAgain(storing().users(usersFile()));
        RawMqtt refused = mqtt();
        assertThat(connect(refused, "ann", "two", 1000)).isEqualTo("CONNACK 97");
        assertThat(refused.properties.get(0x1F)).contains("max-sessions");
        mqtt("ann");
        callAs("ann", "DELETE /sessions/one").ok();
        assertThat(connect(mqtt(), "ann", "two", 1000)).isEqualTo("CONNACK");
    }

    @Test
    @Tag("slow")
    void subscriptionsOfEveryKindCountTogether() throws Exception {
        limit("max-subscriptions=4");
        SluiceClient ann = client("ann");
        Subscription live = ann.subscribe("t", "", got::add);
        callAs("ann", "PUT /queues/q").ok();
        stomp("ann").frame("SEND", "destination:/queue/common", "receipt:r").until("RECEIPT");
        RawMqtt device = mqtt();
        connect(device, "ann", "device", 1000);
        assertThat(device.subscribe("a", 1)).isEqualTo("SUBACK 01");
        awaitUse("subscriptions", 4);

        assertThat(List.of(device.subscribe("b", 1), device.subscribe("$share/g/t", 1), device.subscribe("a", 2)))
                .containsExactly("SUBACK 97", "SUBACK 97", "SUBACK 02");
        assertRefused(() -> ann.subscribe("u", "", got::add), Code.LIMIT_REACHED, "max-subscriptions");
        assertRefused(() -> ann.subscribe("u", "", durable("d"), got::add), Code.LIMIT_REACHED, "max-subscriptions");
        callAs("ann", "PUT /queues/more").isError(503, "max-subscriptions");
        callAs("bob", "PUT /queues/more").ok();
        assertThat(callAs("root", "GET /users?attention=true").ok())
                .contains("ann")
                .doesNotContain("bob");

        live.unsubscribe();
        ann.subscribe("u", "", got::add);
        startAgain(storing().users(usersFile()));
        awaitUse("subscriptions", 3);
        callAs("ann", "DELETE /sessions/device").ok();
        callAs("root", "DELETE /queues/common").ok();
        awaitUse("subscriptions", 1);
    }

    @Test
    void filtersCountOverAllSetsAndReplacingOneNeedsNoRoom() throws Exception {
        limit("max-filters=3");
        String two = "{`id`:1,`where`:`n = 1`}\n{`id`:2,`where`:`n = 2`}";
        call("POST /sets/a/filters", two, bearer("ann")).ok();
        call("POST /sets/b/filters", two, bearer("ann")).isError(503, "max-filters");
        call("PUT /sets/b/filters/1", "{`where`:`n = 1`}", bearer("ann")).ok();
        call("PUT /sets/b/filters/2", "{`where`:`n = 1`}", bearer("root")).isError(503, "'ann'", "max-filters");
        call("PUT /sets/b/filters/1", "{`where`:`n = 5`}", bearer("ann")).ok();
        call("POST /sets/a/filters", two, bearer("ann")).ok();
        call("POST /sets/a/filters?replace=true", two.replace(":1,", ":7,"), bearer("ann"))
                .ok();
        call("POST /sets/c/filters", two + "\n" + two.replace("`id`:", "`id`:1"), bearer("bob"))
                .ok();
        startAgain(storing().users(usersFile()));
        awaitUse("filters", 3);
        callAs("ann", "DELETE /sets/a").ok();
        awaitUse("filters", 1);
    }

    @Test
    void rulesCountApartFromSubscriptions() throws Exception {
        limit("max-rules=1 max-subscriptions=0");
        String rule = "{`statement`:`SELECT n FROM 't'`}";
        call("PUT /rules/one", rule, bearer("ann")).ok();
        call("PUT /rules/one", rule, bearer("ann")).ok();
        call("PUT /rules/two", rule, bearer("ann")).isError(503, "max-rules");
        callAs("ann", "DELETE /rules/one").ok();
        call("PUT /rules/two", rule, bearer("ann")).ok();
    }

    @Test
    void theRateIsSharedByAllItsConnections() throws Exception {
        limit("max-rate=1");
        // A full bucket takes a batch of any size, which is then paid off at the rate.
        call("POST /topics/t", "{}\n".repeat(1000), bearer("ann")).ok();

        call("POST /topics/t", "{}", bearer("ann")).isError(503, "1 events a second (max-rate)");
        assertRefused(() -> client("ann").publish("t", "{}"), Code.LIMIT_REACHED, "max-rate");
        assertThat(mqtt("ann").publish("t", "", 1, 0)).isEqualTo("PUBACK 97");
        assertThat(stomp("ann").frame("SEND", "destination:/topic/t").rest()).contains("max-rate");
        send("t", 5);
    }

    @Test
    void aFullQuotaRefusesOnlyTheEventsThatItsQueuesWant() throws Exception {
        limit("max-stored=10k");
        call("PUT /queues/one", "{`topic`:`t`}", bearer("ann")).ok();
        call("PUT /queues/two", "{`topic`:`t`,`when_full`:`drop-oldest`}", bearer("ann"))
                .ok();
        call("POST /topics/t", ("{`pad`:`" + KILOBYTE + "`}\n").repeat(5), bearer("bob"))
                .isError(507, "'ann'", "max-stored");
        send("t", 4);
        assertRefused(() -> send("t", 1), Code.BACKLOG_FULL, "10240 stored bytes (max-stored)");
        assertThat(callAs("root", "GET /status").at("backlogs", "full_count")).isNotEqualTo("0");
        send("other", 20);

        startAgain(storing().users(usersFile()));
        assertRefused(() -> send("t", 1), Code.BACKLOG_FULL, "max-stored");
        callAs("ann", "DELETE /queues/two").ok();
        callAs("ann", "POST /queues/one/purge").ok();
        awaitUse("stored", 0);
        send("t", 9);
    }

    @Test
    void withDropOldestNobodyIsRefusedAndTheLargestQueueGivesWay() throws Exception {
        limit("max-stored=21k when-full=drop-oldest");
        call("PUT /queues/idle", "{`topic`:`old`}", bearer("ann")).ok();
        call("PUT /queues/busy", "{`topic`:`new`,`exclusive`:true}", bearer("ann"))
                .ok();
        call("PUT /queues/bobs", "{`topic`:`new`}", bearer("bob")).ok();
        send("old", 30);
        await("GET /queues/idle", "20", "events");
        send("new", 40);
        await("GET /queues/busy", "10", "events");

        assertThat(List.of(depth("idle"), depth("bobs"))).containsExactly(10L, 40L);
        client("ann").subscribe("new", "", durable("busy"), got::add);
        assertThat(takeNumbers(10)).isEqualTo(range(30, 40));
    }

    @Test
    void withDropOldestWhatAConsumerGivesBackIsTrimmedToo() throws Exception {
        limit("max-stored=5k when-full=drop-oldest");
        SluiceClient ann = client("ann");
        Subscription holding = ann.subscribe("t", "", durable("d").manualAck(), got::add);
        for (int n = 0; n < 20; n++) {
            send("t", 1);
            next(got);
        }
        holding.unsubscribe();
        await("GET /queues/d", "4", "events");
    }

    @Test
    void withDropOldestATinyQueueOrAStuckRuleBlocksNobody() throws Exception {
        limit("max-stored=8k when-full=drop-oldest");
        call("PUT /queues/tiny", "{`topic`:`t`,`max_backlog`:`1k`}", bearer("ann"))
                .ok();
        call("PUT /queues/blocker", "{`topic`:`rows`,`max_backlog`:1}", bearer("bob"))
                .ok();
        call("PUT /rules/stuck", "{`statement`:`SELECT n FROM 't' INTO 'rows'`}", bearer("ann"))
                .ok();
        send("t", 40);
        assertThat(callAs("root", "GET /queues/tiny").at("when_full")).isEqualTo("drop-oldest");
        assertThat(Long.parseLong(callAs("ann", "GET /users").at("users", 0, "use", "stored")))
                .isLessThan(12 << 10);
    }
}
