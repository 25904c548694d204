package io.sluice.broker;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class AbandonedSessionTest extends UsersFixture {
    private RawMqtt device(String user, String clientId) throws IOException {
        RawMqtt device = mqtt();
        assertThat(connect(device, user, clientId, 0xFFFFFFFFL)).isEqualTo("CONNACK");
        device.subscribe("t", 1);
        return device;
    }

    @Test
    void theyAreListedWithTheirBacklogsAndDeletedWithinRights() throws Exception {
        startWith("ann subscribe=#", "bob subscribe=#");
        device("ann", "a/gone").disconnect();
        device("bob", "here");
        publish(client("root"), "t", 0, 3);
        await("GET /status", "1", "sessions", "offline");

        Answer offline = callAs("root", "GET /sessions?offline=0s");
        assertThat(Stream.of("client_id", "user", "connected", "expires_in_seconds", "subscriptions", "events")
                        .map(key -> offline.at("sessions", 0, key)))
                .containsExactly("a/gone", "ann", "false", "null", "1", "3");
        assertThat(offline.ok() + callAs("root", "GET /sessions?offline=1h").ok())
                .containsOnlyOnce("client_id");
        assertThat(callAs("bob", "GET /sessions").ok()).contains("here").doesNotContain("gone");
        assertThat(callAs("root", "GET /status").at("backlogs", "events", "durable"))
                .isEqualTo("6");

        callAs("bob", "DELETE /sessions/a%2Fgone").isError(404);
        callAs("root", "DELETE /sessions/here").isError(409, "close its connection");
        callAs("root", "DELETE /sessions/a%2Fgone").ok();
        assertThat(callAs("root", "GET /queues").ok()).doesNotContain("gone");
        device("bob", "a/gone");
    }

    @Test
    void aSettingEndsThoseThatAskedForLongerAndTellsTheClient() throws Exception {
        startWith();
        device("root", "old").disconnect();
        startAgain(storing().users(usersFile()).maxSessionExpiry(Duration.ofSeconds(1)));
        await("GET /sessions", "[]", "sessions");
        await("GET /queues", "[]", "queues");
        RawMqtt client = mqtt();
        connect(client, "root", "new", 1000);
        assertThat(client.properties).containsEntry(0x11, "1");
    }

    @Test
    @Tag("slow")
    void aWillIsPublishedAfterAnOrderlyRestartUnlessItsUserIsGone() throws Exception {
        startWith("ann publish=#", "bob publish=#");
        for (String user : List.of("ann", "bob")) {
            RawMqtt device = mqtt();
            device.connect(
                    WITH_LOGIN | 0x26,
                    0,
                    device.with(),
                    user,
                    device.with(),
                    "state/" + user,
                    "offline",
                    user,
                    token(user));
            device.publish("state/" + user, "online", 1, RawMqtt.RETAIN);
        }
        broker.close();
        startWith("ann publish=#");
        // A device is let in only after its will has been dealt with.
        connect(mqtt(), "ann", "ann", 0);
        RawMqtt reader = mqtt("root");
        reader.subscribe("state/+", 0);
        assertThat(List.of(reader.next(), reader.next()))
                .containsExactly("PUBLISH state/ann offline 0 retain", "PUBLISH state/bob online 0 retain");
    }
}
