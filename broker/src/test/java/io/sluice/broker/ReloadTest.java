package io.sluice.broker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.broker.internal.security.Secret;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ReloadTest extends UsersFixture {
    private static final String ANN = "ann publish=# subscribe=a/# subscribe=b/#";

    @Test
    void aRemovedUserIsDisconnectedInEveryProtocolAndNobodyElse() throws Exception {
        startWith(ANN);
        client("ann");
        RawText stomp = stomp("ann");
        assertThat(stomp.next()).startsWith("CONNECTED");
        RawMqtt mqtt = mqtt("ann");
        RawText stream = events("ann", "a/x");
        RawMqtt other = mqtt("root");

        reloadWith();

        assertThat(next(ends)).hasMessageContaining("'ann' has been revoked");
        assertThat(stomp.rest()).contains("ERROR", "has been revoked");
        assertThat(mqtt.last()).isEqualTo("DISCONNECT 87");
        assertThat(stream.rest()).contains("event: close", "has been revoked");
        assertThat(other.publish("t", "x", 1, 0)).isEqualTo("PUBACK");
        callAs("ann", "GET /status").isError(401);
    }

    @Test
    void aChangedFileIsEnoughAndANewSecretEndsTheOldLoginsAndSignIns() throws Exception {
        startWith(ANN);
        RawMqtt old = mqtt("ann");
        String signIn = "Authorization: Bearer "
                + callAs("ann", "POST /console/session").at("token");
        assertThat(call("GET /console/session", "", signIn).at("user")).isEqualTo("ann");

        setToken("ann", Secret.newToken("ann"));
        writeUsers(ANN);

        assertThat(old.last()).isEqualTo("DISCONNECT 87");
        call("GET /console/session", "", signIn).isError(401);
        mqtt("ann");
    }

    @Test
    void signingOutEndsOnlyThatSignIn() throws Exception {
        startWith(ANN);
        List<String> signIns = Stream.generate(() -> "Authorization: Bearer "
                        + callAs("ann", "POST /console/session").at("token"))
                .limit(2)
                .toList();
        call("DELETE /console/session", "", signIns.get(0)).ok();
        call("GET /status", "", signIns.get(0)).isError(401, "the sign-in has ended");
        call("GET /status", "", signIns.get(1)).ok();
        assertThat(open("GET /", "Accept: text/html").until("\n")).contains("200");
        assertThat(open("GET /status", "Sluice-Console: 1").rest())
                .contains("401", "Bearer")
                .doesNotContain("Basic");
    }

    @Test
    void aBadFileNamesItsLineAndChangesNothing() throws Exception {
        startWith(ANN);
        RawMqtt ann = mqtt("ann");
        Files.writeString(
                usersFile(), "bob\t" + Secret.ofToken("x").stored() + "\tmax-rat=5\n", StandardOpenOption.APPEND);

        assertThatThrownBy(broker::reload).hasMessageContaining(usersFile() + ":3: there is no setting 'max-rat'");
        assertThat(ann.publish("t", "x", 1, 0)).isEqualTo("PUBACK");
        assertThat(callAs("root", "GET /status").at("reload_error")).contains(":3:");
        assertThat(callAs("ann", "GET /status").ok()).doesNotContain("reload_error");
        assertThat(callAs("ann", "GET /metrics").ok()).contains("sluice_reload_failing 1");

        reloadWith(ANN);
        assertThat(callAs("root", "GET /status").ok()).doesNotContain("reload_error");
    }

    @Test
    void aConnectionThatCanGoOnDoesSoWithItsNewRights() throws Exception {
        startWith(ANN);
        RawMqtt ann = mqtt("ann");
        ann.subscribe("#", 0);
        reloadWith("ann publish=p subscribe=b/# subscribe=c/#");

        assertThat(ann.publish("q", "", 1, 0)).isEqualTo("PUBACK 87");
        List.of("a/x", "b/x", "c/x").forEach(topic -> client("root").publish(topic, "x"));
        assertThat(List.of(ann.next(), ann.next())).containsExactly("PUBLISH b/x x 0", "PUBLISH c/x x 0");
    }

    @Test
    void aSubscriberThatLosesItsTopicIsToldAndACommonQueueLosesNothing() throws Exception {
        startWith(ANN);
        RawMqtt live = mqtt("ann");
        live.subscribe("a/x", 0);
        RawText worker =
                stomp("ann").frame("SUBSCRIBE", "id:1", "destination:/queue/a/jobs", "ack:client", "receipt:r");
        worker.until("RECEIPT");

        reloadWith("ann subscribe=b/#");
        assertThat(live.last()).isEqualTo("DISCONNECT 87");
        assertThat(worker.rest()).contains("has lost a right");
        client("root").publish("a/jobs", "kept");
        assertThat(callAs("root", "GET /queues/a%2Fjobs").at("events")).isEqualTo("1");
    }

    @Test
    void aSessionKeepsItsOrderWhenARightReturns() throws Exception {
        startWith(ANN);
        RawMqtt device = mqtt();
        connect(device, "ann", "device", 1000);
        device.subscribe("+/x", 1);
        device.disconnect();
        client("root").publish("a/x", "first");
        client("root").publish("b/x", "other");
        reloadWith("ann subscribe=b/#");
        device = mqtt();
        connect(device, "ann", "device", 1000);
        assertThat(device.next()).isEqualTo("PUBLISH b/x other 1");

        reloadWith(ANN);
        client("root").publish("a/x", "second");
        assertThat(device.next()).startsWith("DISCONNECT");
        device = mqtt();
        connect(device, "ann", "device", 1000);
        assertThat(List.of(device.next(), device.next(), device.next()))
                .containsExactly("PUBLISH a/x first 1", "PUBLISH b/x other 1 dup", "PUBLISH a/x second 1");
    }

    @Test
    void aWebhookWaitsWhileItsOwnerIsGone() throws Exception {
        Receiver receiver = new Receiver();
        writeUsers(ANN);
        startAgain(storing().users(usersFile()).allowPost(receiver.host()));
        closeLater(receiver);
        call("PUT /queues/hook", "{`topic`:`a/#`,`post`:`" + receiver.url("/") + "`}", bearer("ann"))
                .ok();
        await("GET /queues/hook", "1", "consumers");

        reloadWith();
        await("GET /queues/hook", "0", "consumers");
        reloadWith(ANN);
        client("root").publish("a/x", "{\"n\":1}");
        assertThat(receiver.take(1).get(0).body()).contains("\"n\":1");
    }

    @Test
    void eachDeviceHasItsOwnTopics() throws Exception {
        String rights = " publish=d/{user}/# subscribe=to-{user}";
        startWith("one" + rights, "two" + rights);
        RawMqtt one = mqtt("one");
        assertThat(one.publish("d/one/t", "", 1, 0)).isEqualTo("PUBACK");
        assertThat(one.publish("d/two/t", "", 1, 0)).isEqualTo("PUBACK 87");
        assertThat(List.of(one.subscribe("to-one", 0), one.subscribe("to-two", 0)))
                .containsExactly("SUBACK 00", "SUBACK 87");
        assertThat(List.of(connect(mqtt(), "one", "two", 0), connect(mqtt(), "two", "two", 0)))
                .containsExactly("CONNACK 87", "CONNACK");
        assertThat(usersFile()).content().contains("d/{user}/#");
        for (String name : List.of("+", "one/x", "$SYS")) {
            assertThatThrownBy(() -> writeUsers(name + rights)).hasMessageContaining("with {user} in a right");
        }
    }
}
