package io.sluice.broker;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Format 1 had a queue for each of a session's subscriptions. The folder's README says what they hold. */
class SessionMigrationTest extends HttpFixture {
    /** Answers all that the session is sent, and returns that. */
    private List<String> drain(String clientId, int packets) throws IOException {
        RawMqtt client = closeLater(new RawMqtt(RawText.port(broker), 4));
        assertThat(client.resume(clientId)).isEqualTo("CONNACK present");
        List<String> received = new ArrayList<>();
        List<byte[]> answers = new ArrayList<>();
        while (received.size() < packets) {
            String packet = client.next();
            received.add(packet);
            answers.add(
                    RawMqtt.bytes(packet.equals("PUBREL") ? 0x70 : packet.matches(".* 1( dup)?") ? 0x40 : 0x50, (short)
                            client.packetId));
        }
        for (byte[] answer : answers) {
            client.send(answer[0], Arrays.copyOfRange(answer, 1, 3));
            if (answer[0] == 0x50) {
                assertThat(client.next()).isEqualTo("PUBREL");
            }
        }
        assertThat(client.subscribe("nothing/more", 0)).isEqualTo("SUBACK 00");
        return received;
    }

    @Test
    @Tag("slow")
    void eachGetsItsEventsOnceAndInOrderAndThenNothingIsLeft() throws Exception {
        copy(Path.of("src/test/data/format-1-sessions"), data());
        restart(storing());
        restart(storing());
        assertThat(call("GET /status").at("backlogs", "events", "durable")).isEqualTo("17");

        assertThat(drain("turns", 10))
                .isEqualTo(IntStream.range(0, 10)
                        .mapToObj(n -> "PUBLISH t" + n % 2 + " " + n + " 1")
                        .toList());
        assertThat(drain("many", 1)).containsExactly("PUBLISH m/a/b seven 1");
        assertThat(drain("overlap-1", 3))
                .containsExactly("PUBLISH o1/x sent 1 dup", "PUBLISH o1/x/y one 1", "PUBLISH o1/x both 1");
        // The second copy's packet id is released, since the client may be holding it.
        assertThat(drain("overlap-2", 4))
                .containsExactly("PUBREL", "PUBLISH o2/x sent 2 dup", "PUBLISH o2/x/y one 2", "PUBLISH o2/x both 2");

        restart(storing());
        assertThat(call("GET /status").at("backlogs", "bytes", "durable")).isEqualTo("0");
        IntStream.rangeClosed(1, 17)
                .forEach(offset -> call("GET /trace/" + offset).isError(404));
    }
}
