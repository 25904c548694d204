package io.sluice.broker;

import static io.sluice.client.SubscribeOptions.durable;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.broker.internal.security.Secret;
import io.sluice.client.Message;
import io.sluice.client.SluiceClient;
import io.sluice.client.SubscribeOptions;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The listing of connections, the broker's own events, and the log of admins' changes. */
class ConnectionsTest extends UsersFixture {
    @BeforeEach
    void startBroker() throws IOException {
        writeUsers("ann publish=# subscribe=#", "watcher subscribe=$SYS/connections/#");
        startAgain(storing()
                .users(usersFile())
                .retain("$SYS/connections/#", Duration.ofDays(1))
                .retain("t", Duration.ofDays(1)));
    }

    @Test
    void theyCanBeSearchedAndClosedWithinRights() throws Exception {
        RawMqtt device = mqtt();
        connect(device, "ann", "Pump <7>", 0);
        device.subscribe("t", 0);
        device.publish("t", "x", 0, 0);
        device.next();
        mqtt("root");

        Answer found = callAs("root", "GET /connections?search=pump");
        assertThat(Stream.of("protocol", "user", "client_id", "subscriptions", "published", "delivered")
                        .map(key -> found.at("connections", 0, key)))
                .containsExactly("mqtt", "ann", "Pump <7>", "1", "1", "1");
        assertThat(found.at("connections", 0, "address")).startsWith("127.0.0.1:");
        assertThat(callAs("root", "GET /connections?limit=1").at("next")).isEqualTo(found.at("connections", 0, "id"));
        assertThat(callAs("ann", "GET /connections").ok()).contains("Pump").doesNotContain("root");

        String path = "/connections/" + found.at("connections", 0, "id");
        callAs("watcher", "DELETE " + path).isError(404);
        try (CapturedLog log = new CapturedLog()) {
            callAs("root", "DELETE " + path).ok();
            assertThat(log.lines)
                    .anyMatch(line -> line.matches("admin root \\(http 127.0.0.1:[0-9]+\\): DELETE " + path));
        }
        assertThat(device.last()).isEqualTo("DISCONNECT 98");
        callAs("root", "GET " + path).isError(404);
    }

    @Test
    void onlyChangesThatAnAdminHasMadeAreLogged() throws Exception {
        try (CapturedLog log = new CapturedLog()) {
            callAs("ann", "PUT /queues/anns").ok();
            callAs("root", "GET /queues").ok();
            callAs("root", "DELETE /queues/none").isError(404);
            call("POST /topics/t", "{}", bearer("root")).ok();
            callAs("root", "POST /queues/anns/purge").ok();
            client("root").deleteSubscription("anns");
            assertThat(log.lines.stream().map(line -> line.replaceFirst(" 127.0.0.1:[0-9]+", "")))
                    .containsExactly(
                            "admin root (http): POST /queues/anns/purge", "admin root (native): delete the queue anns");
        }
    }

    @Test
    void connectsAndDisconnectsAreEventsWithTheirReasons() throws Exception {
        client("watcher").subscribe("$SYS/connections/+", "protocol = 'mqtt'", got::add);
        RawMqtt first = mqtt();
        connect(first, "ann", "pump", 0);
        RawMqtt second = mqtt();
        connect(second, "ann", "pump", 0);
        second.disconnect();
        mqtt("ann").close();
        List<Message> events = new ArrayList<>(take(6));
        mqtt().connect(WITH_LOGIN, 0, RawMqtt.bytes(0), "x", "ann", Secret.newToken("ann"));
        events.addAll(take(1));

        assertThat(events.stream()
                        .map(event -> event.topic().substring(17) + " "
                                + JsonTree.at(JsonTree.parse(event.text()), "reason")))
                .containsExactly(
                        "connected null",
                        "disconnected conflict",
                        "connected null",
                        "disconnected goodbye",
                        "connected null",
                        "disconnected client",
                        "refused unauthenticated");
        assertThat(events.get(6).text()).contains("\"user\":\"ann\"");
        assertThat(events.get(1).text())
                .contains("\"user\":\"ann\"", "\"client_id\":\"pump\"", "has taken the client id over");
        assertThat(callAs("root", "GET /status").at("events", "published")).isEqualTo("0");
    }

    @Test
    void theyReachOnlyPatternsAndRightsThatNameThemLiveStoredOrReplayed() throws Exception {
        SluiceClient root = client("root");
        SluiceClient ann = client("ann");
        root.subscribe("#", "", got::add);
        root.subscribe("+/connections/#", "", durable("roots"), got::add);
        ann.subscribe("$SYS/#", "", got::add);
        ann.subscribe("$SYS/#", "", durable("anns"), got::add);
        call("PUT /sets/s/filters/1", "{`where`:``}", bearer("root")).ok();
        RawText throughSet = open("GET /subscribe?set=s", bearer("root"));
        throughSet.until(": subscribed");
        BlockingQueue<Message> seen = new LinkedBlockingQueue<>();
        root.subscribe("$SYS/connections/connected", "client_id = 'pump'", seen::add);
        connect(mqtt(), "ann", "pump", 0);
        next(seen);
        root.subscribe("#", "", SubscribeOptions.fromEarliest(), got::add);
        ann.subscribe("$SYS/#", "", SubscribeOptions.fromEarliest(), got::add);
        root.subscribe("$SYS/#", "client_id = 'pump'", SubscribeOptions.fromEarliest(), seen::add);
        next(seen);

        ann.publish("$SYS/connections/connected", "a client's");
        assertThat(take(6)).extracting(Message::text).containsOnly("a client's");
        assertThat(throughSet.until("a client's")).doesNotContain("pump");
    }

    @Test
    void aMemberThatMayNotReadThemTakesNoneFromItsGroup() throws Exception {
        RawMqtt admin = mqtt();
        connect(admin, "root", "admin", 1000);
        admin.subscribe("$share/g/$SYS/connections/disconnected", 1);
        admin.disconnect();
        await("GET /queues", "1", "queues", 0, "events");
        assertThat(mqtt("ann")
                        .send(0x82, (short) 1, 0, "$share/g/$SYS/connections/disconnected", 1)
                        .last())
                .isEqualTo("DISCONNECT 87");
        await("GET /queues", "2", "queues", 0, "events");
    }

    @Test
    void aNewSubscriberGetsTheFiguresAndNothingIsStoredForThem() throws Exception {
        startAgain(settings().data(folder.resolve("unused")));
        RawMqtt monitor = mqtt("root");
        monitor.subscribe("$SYS/broker/clients/connected", 1);
        assertThat(monitor.next()).isEqualTo("PUBLISH $SYS/broker/clients/connected 1 0");
        assertThat(folder.resolve("unused")).doesNotExist();
    }

    @Test
    void subscriptionsAndQueuesCanBeRankedAndNarrowedToThoseThatNeedAttention() throws Exception {
        SluiceClient ann = client("ann");
        ann.subscribe("u", "Symbol = 'ACME'", got::add);
        ann.subscribe("u", "", got::add);
        call("PUT /queues/waiting", "{`topic`:`u`}", bearer("ann")).ok();
        call("PUT /queues/empty", "{`topic`:`v`}", bearer("ann")).ok();
        publish(ann, "u", 0, 3);

        assertThat(callAs("ann", "GET /subscriptions?sort=backlog&limit=1").at("subscriptions", 0, "name"))
                .isEqualTo("waiting");
        assertThat(callAs("ann", "GET /subscriptions?attention=true&search=LIVE")
                        .ok())
                .containsOnlyOnce("\"id\"")
                .contains("ACME");
        assertThat(callAs("ann", "GET /subscriptions?search=acme").ok()).contains("ACME");
        assertThat(callAs("ann", "GET /queues?attention=true").ok())
                .contains("waiting")
                .doesNotContain("empty");
        assertThat(callAs("ann", "GET /queues?search=EMP").ok())
                .contains("empty")
                .doesNotContain("waiting");
    }
}
