package io.sluice.broker;

import static io.sluice.client.SubscribeOptions.durable;
import static io.sluice.client.SubscribeOptions.group;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.broker.internal.security.Secret;
import io.sluice.broker.internal.security.UsersFile;
import io.sluice.client.Message;
import io.sluice.client.SluiceClient;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.SubscribeOptions;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Ann has the topics under a/, Bob those under b/, and root is an admin. Each has the password "pw". */
class AccessTest extends StoreFixture {
    private static final Secret PASSWORD = Secret.of("pw");

    /** As the first release made and hashed them. */
    private static final String TOKEN = "sluice_73656e736f72_" + "q".repeat(43);

    private static final Secret HASHED_TOKEN = Secret.of(TOKEN);

    private void startWith(String annReads) throws IOException {
        UsersFile.write(
                folder.resolve("users"),
                List.of(
                        new UsersFile.Account(
                                UsersFile.user("ann", List.of("a/#"), List.of(annReads), false), PASSWORD),
                        new UsersFile.Account(UsersFile.user("bob", List.of("b/#"), List.of("b/#"), false), PASSWORD),
                        new UsersFile.Account(UsersFile.user("root", List.of(), List.of(), true), PASSWORD),
                        new UsersFile.Account(
                                UsersFile.user("sensor", List.of("a/+"), List.of(), false), HASHED_TOKEN)));
        if (broker != null) {
            broker.close();
        }
        broker = start(storing()
                .users(folder.resolve("users"))
                .retain("#", Duration.ofDays(1))
                .keepLast("#", "$topic"));
    }

    private SluiceClient as(String user) {
        return closeLater(listened().reconnect(false).login(user, "pw").connect());
    }

    private RawText stomp(String user) throws IOException {
        RawText client =
                closeLater(RawText.to(broker)).frame("CONNECT", "accept-version:1.2", "login:" + user, "passcode:pw");
        assertThat(client.next()).startsWith("CONNECTED");
        return client;
    }

    private RawMqtt mqtt(int version) throws IOException {
        return closeLater(new RawMqtt(RawText.port(broker), version));
    }

    private RawMqtt mqtt(int version, String user) throws IOException {
        RawMqtt client = mqtt(version);
        assertThat(client.connect(0xC2, 0, client.with(), "", user, "pw")).isEqualTo("CONNACK");
        return client;
    }

    private RawText http(String line, String authorization) throws IOException {
        String header = authorization.contains(":")
                ? "Basic " + Base64.getEncoder().encodeToString(authorization.getBytes(UTF_8))
                : authorization;
        return closeLater(RawText.to(broker))
                .write(line + " HTTP/1.1\r\nHost: localhost\r\nAuthorization: " + header
                        + "\r\nContent-Length: 2\r\n\r\n{}");
    }

    @BeforeEach
    void startBroker() throws IOException {
        startWith("a/#");
    }

    @Test
    void noUserOrAWrongPasswordGetsInByNoProtocol() throws Exception {
        SluiceClient watcher = as("root");
        watcher.subscribe("#", "", got::add);
        assertRefused(this::client, Code.UNAUTHENTICATED, "needs a user");
        assertRefused(() -> listened().login("root", "wrong").connect(), Code.UNAUTHENTICATED, "is wrong");
        assertRefused(() -> listened().login("nobody", "pw").connect(), Code.UNAUTHENTICATED, "is wrong");
        for (String secret : List.of("", "wrong")) {
            assertThat(closeLater(RawText.to(broker))
                            .write("CONNECT\nlogin:root\npasscode:" + secret + "\n\n\0SEND\ndestination:/topic/a\n\n\0")
                            .rest())
                    .startsWith("ERROR");
            assertThat(http("POST /topics/a", "root:" + secret).rest())
                    .startsWith("HTTP/1.1 401")
                    .doesNotContain("root");
            assertThat(mqtt(5).connect(0xC2, 0, RawMqtt.bytes(0), "c", "root", secret))
                    .isEqualTo("CONNACK 86");
        }
        assertThat(http("GET /subscribe", "").rest()).startsWith("HTTP/1.1 401");
        assertThat(mqtt(4).resume("c")).isEqualTo("CONNACK 5");
        assertThat(closeLater(RawText.to(broker))
                        .frame("SEND", "destination:/topic/a")
                        .rest())
                .contains("CONNECT must come first");
        catchUp(watcher);
        assertThat(got).isEmpty();
    }

    @Test
    void nobodyPublishesBeyondTheirRights() throws Exception {
        as("root").subscribe("#", "", got::add);
        assertRefused(() -> as("bob").publish("a/x", ""), Code.FORBIDDEN, "'bob' may not publish on a/x");
        for (String destination : List.of("/topic/a/x", "/queue/a/x")) {
            assertThat(stomp("bob").frame("SEND", "destination:" + destination).rest())
                    .contains("ERROR", "may not publish");
        }
        assertThat(stomp("bob")
                        .frame("BEGIN", "transaction:t")
                        .frame("SEND", "destination:/topic/a/x", "transaction:t")
                        .rest())
                .contains("may not publish");
        assertThat(mqtt(5, "bob").publish("a/x", "", 2, RawMqtt.RETAIN)).isEqualTo("PUBREC 87");
        assertThat(mqtt(4, "bob").publish("a/x", "", 1, 0)).isEqualTo("closed");
        assertThat(mqtt(5, "bob").send(0x30, "a/x", 0).last()).isEqualTo("DISCONNECT 87");
        assertThat(mqtt(5).connect(0xC6, 0, RawMqtt.bytes(0), "c", 0, "a/x", "will", "bob", "pw"))
                .isEqualTo("CONNACK 87");
        assertThat(http("POST /topics/a/x", "bob:pw").rest()).startsWith("HTTP/1.1 403");

        assertThat(http("POST /topics/a/token", "Bearer " + TOKEN).until("\n")).contains("200");
        closeLater(listened().token(TOKEN).connect()).publish("a/native", "");
        assertThat(take(2)).extracting(Message::topic).containsExactly("a/token", "a/native");
    }

    @Test
    void nobodySubscribesBeyondTheirRights() throws Exception {
        for (SubscribeOptions options :
                List.of(durable("d"), group("g"), SubscribeOptions.fromEarliest(), SubscribeOptions.lastValues())) {
            assertRefused(
                    () -> as("bob").subscribe("a/#", "", options, got::add),
                    Code.FORBIDDEN,
                    "may not subscribe to a/#");
        }
        assertRefused(() -> as("bob").subscribe("a/+", "", got::add), Code.FORBIDDEN, "may not subscribe");
        for (String destination : List.of("/topic/a/x", "/queue/a/x")) {
            assertThat(stomp("bob")
                            .frame("SUBSCRIBE", "id:1", "destination:" + destination)
                            .rest())
                    .contains("ERROR", "may not subscribe");
        }
        assertThat(mqtt(5, "bob").subscribe("a/x", 0)).isEqualTo("SUBACK 87");
        assertThat(mqtt(5, "bob").subscribe("$share/g/#", 0)).isEqualTo("SUBACK 87");
        assertThat(mqtt(4, "bob").subscribe("$where/TRUE/a/x", 0)).isEqualTo("SUBACK 80");
        assertThat(http("GET /subscribe?topic=a/x", "bob:pw").rest()).startsWith("HTTP/1.1 403");
    }

    @Test
    void aWildcardReachesOnlyPermittedTopicsLiveStoredOrRetained() throws Exception {
        SluiceClient bob = as("bob");
        bob.subscribe("#", "", got::add);
        bob.subscribe("#", "", durable("d"), got::add);
        RawText stomp = stomp("bob").frame("SUBSCRIBE", "id:1", "destination:/topic/>", "receipt:r");
        stomp.next();
        RawText events = http("GET /subscribe", "bob:pw");
        events.until(": subscribed");
        RawMqtt root = mqtt(4, "root");
        root.publish("a/x", "secret", 1, RawMqtt.RETAIN);
        root.publish("b/x", "open", 1, RawMqtt.RETAIN);
        bob.subscribe("#", "", SubscribeOptions.fromEarliest(), got::add);
        bob.subscribe("#", "", SubscribeOptions.lastValues(), got::add);

        assertThat(take(4)).extracting(Message::text).containsOnly("open");
        assertThat(stomp.next()).endsWith("open");
        assertThat(events.until("open")).doesNotContain("secret");
        RawMqtt late = mqtt(4, "bob");
        assertThat(late.subscribe("#", 0) + " " + late.next()).isEqualTo("SUBACK 00 PUBLISH b/x open 0 retain");
    }

    @Test
    @Tag("slow")
    void aNameBelongsToItsUserAndItsBacklogFollowsTheRights() throws Exception {
        SluiceClient ann = as("ann");
        ann.subscribe("#", "", durable("d"), got::add).unsubscribe();
        ann.subscribe("#", "", group("g"), got::add).unsubscribe();
        ann.publish("a/old", "");
        ann.publish("a/new", "");
        try (RawMqtt session = mqtt(4)) {
            session.connect(0xC0, 0, new byte[0], "anns", "ann", "pw");
        }
        startWith("a/new");

        SluiceClient bob = as("bob");
        assertRefused(() -> bob.subscribe("#", "", durable("d"), got::add), Code.FORBIDDEN, "another user's");
        assertRefused(() -> bob.subscribe("#", "", group("g"), got::add), Code.FORBIDDEN, "another user's");
        assertRefused(() -> bob.deleteSubscription("d"), Code.FORBIDDEN, "its owner or an admin");
        assertThat(stomp("bob")
                        .frame("UNSUBSCRIBE", "id:1", "durable-subscription-name:d")
                        .rest())
                .contains("may not delete");
        assertThat(mqtt(4).connect(0xC2, 0, new byte[0], "anns", "bob", "pw")).isEqualTo("CONNACK 5");
        as("ann").subscribe("#", "", durable("d"), got::add);
        assertThat(next(got).topic()).isEqualTo("a/new");
        as("ann").deleteSubscription("d");
        as("root").deleteSubscription("g");
    }

    @Test
    void aSessionFromBeforeThereWereUsersTakesTheRightToItsTopicsAndOutlastsLosingIt() throws Exception {
        broker.close();
        broker = start(storing());
        try (RawMqtt session = mqtt(4)) {
            session.resume("old");
            session.subscribe("a/x", 1);
            session.publish("a/x", "kept", 1, 0);
        }
        startWith("a/#");
        try (RawMqtt bob = mqtt(4)) {
            assertThat(bob.connect(0xC2, 0, new byte[0], "old", "bob", "pw")).isEqualTo("CONNACK 5");
        }
        for (String right : List.of("a/#", "a/other", "a/+")) {
            startWith(right);
            try (RawMqtt ann = mqtt(4)) {
                assertThat(ann.connect(0xC0, 0, new byte[0], "old", "ann", "pw"))
                        .isEqualTo("CONNACK present");
                assertThat(right.equals("a/other") ? ann.subscribe(right, 0) : ann.next())
                        .startsWith(right.equals("a/other") ? "SUBACK" : "PUBLISH a/x kept 1");
            }
        }
    }

    @Test
    void withoutUsersItListensOnlyOnLoopback() {
        assertThatThrownBy(() -> settings().bind("0.0.0.0").start())
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("--insecure");
    }

    @Test
    void aPortSpeaksOnlyItsProtocols() throws Exception {
        broker = start(settings().protocols(0, "mqtt"));
        assertThat(mqtt(4).connect(2, 0, new byte[0], "")).isEqualTo("CONNACK");
        assertRefused(this::client, Code.UNSUPPORTED, "speaks only mqtt");
        assertThat(closeLater(RawText.to(broker)).frame("CONNECT").rest()).contains("ERROR", "speaks only mqtt");
        assertThat(http("POST /topics/a", "").rest()).contains("400", "speaks only mqtt");
    }

    @Test
    @Tag("slow")
    void aHandshakeThatIsNotFinishedIsEnded() throws Exception {
        List<RawText> stalled = new ArrayList<>();
        for (String start : List.of(
                "",
                "CONN",
                "CONNECT\nlogin:a",
                "\20\50\0",
                "GET / HTTP/1.1\r\nHo",
                "GET / HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n\r\n")) {
            stalled.add(closeLater(RawText.to(broker)).write(start));
        }
        for (RawText client : stalled) {
            assertThat(client.rest()).doesNotContain("CONNECTED");
        }
    }

    @Test
    void aUserSeesOnlyTheirOwnSubscriptionsAndTheEventsThatTheyMayRead() throws Exception {
        as("ann").subscribe("a/#", "annsField > 1", SubscribeOptions.durable("anns-name"), got::add);
        as("ann").subscribe("a/#", "annsOther > 1", got::add);
        as("bob").subscribe("#", "secret > 1", got::add);
        as("ann").publish("a/hidden", "{\"secret\":\"swordfish\"}");
        as("bob").publish("b/x", "{\"n\":1}");
        for (String target : List.of(
                "/",
                "/connections",
                "/sessions",
                "/users",
                "/console/session",
                "/metrics",
                "/status",
                "/subscriptions",
                "/subscriptions/0",
                "/console/check")) {
            assertThat(RawText.get(broker, target, "")).as(target).startsWith("HTTP/1.1 401");
        }
        assertThat(RawText.get(broker, "/health", "")).endsWith("{\"status\":\"ok\"}");
        List<String> targets = new ArrayList<>(List.of(
                "/metrics",
                "/status",
                "/subscriptions",
                "/subscriptions?search=ann",
                "/console/check?where=secret%3E1",
                "/console/check?topic=b/none"));
        range(0, 8).forEach(id -> targets.add("/subscriptions/" + id));
        for (String target : targets) {
            assertThat(RawText.get(broker, target, "bob:pw"))
                    .as(target)
                    .doesNotContain("anns", "swordfish", "a/hidden");
        }
        assertThat(RawText.get(broker, "/subscriptions/anns-name", "bob:pw")).startsWith("HTTP/1.1 404");
        assertThat(RawText.get(broker, "/subscriptions", "bob:pw")).contains("secret is in no recent event");
        assertThat(RawText.get(broker, "/console/check", "ann:pw")).contains("swordfish");
        // Bob's filter is held against what Bob gets, whoever asks.
        assertThat(RawText.get(broker, "/subscriptions", "root:pw"))
                .contains("annsField", "annsOther", "secret is in no recent event");
    }
}
