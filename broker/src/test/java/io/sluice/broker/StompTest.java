package io.sluice.broker;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.client.Message;
import io.sluice.client.SluiceClient;
import io.sluice.client.SluiceException;
import io.sluice.client.SubscribeOptions;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class StompTest extends StoreFixture {
    private SluiceClient other;

    @BeforeEach
    void startBroker() throws IOException {
        other = restart(storing().maxBacklogBytes(1024));
    }

    private RawText connect(String version, String... headers) throws IOException {
        RawText client = closeLater(RawText.to(broker))
                .frame(Stream.concat(Stream.of("CONNECT", "accept-version:" + version), Stream.of(headers))
                        .toArray(String[]::new));
        assertThat(client.next()).startsWith("CONNECTED\nversion:" + version);
        return client;
    }

    private static RawText confirmed(RawText client, String... lines) throws IOException {
        assertThat(client.frame(Stream.concat(Stream.of(lines), Stream.of("receipt:r"))
                                .toArray(String[]::new))
                        .next())
                .isEqualTo("RECEIPT\nreceipt-id:r\n\n");
        return client;
    }

    private static String header(String frame, String name) {
        return frame.replaceFirst("(?s).*?\n" + name + ":([^\n]*).*", "$1");
    }

    private static String body(String frame) {
        return frame.substring(frame.indexOf("\n\n") + 2);
    }

    @Test
    void versionsAreNegotiated() throws Exception {
        assertThat(closeLater(RawText.to(broker)).write("CONNECT\r\n\r\n\0").next())
                .contains("version:1.0");
        assertThat(closeLater(RawText.to(broker))
                        .frame("STOMP", "accept-version:1.0,1.1,2.0")
                        .next())
                .contains("version:1.1");
        assertThat(closeLater(RawText.to(broker))
                        .frame("CONNECT", "accept-version:2.0")
                        .rest())
                .startsWith("ERROR")
                .contains("version:1.0,1.1,1.2");
    }

    @ParameterizedTest
    @CsvSource({"1.0, t = '10:30\\'", "1.1, t = '10\\c30\\\\'", "1.2, t = '10:30\\\\'"})
    void aSelectorMayHaveBareOrEscapedColons(String version, String selector) throws Exception {
        RawText client = confirmed(
                connect(version),
                "SUBSCRIBE",
                "id:1",
                "destination:/topic/a",
                "selector:" + selector,
                "selector:FALSE");
        other.publish(Message.of("a", "no").withHeader("t", "10"));
        other.publish(Message.of("a", "yes").withHeader("t", "10:30\\"));
        assertThat(client.next())
                .startsWith("MESSAGE\ndestination:/topic/a\nsubscription:1\n")
                .endsWith("\n\nyes");
    }

    @Test
    void bodiesAreBinaryAndFramesMayComeInAnyPieces() throws Exception {
        other.subscribe("#", "", got::add);
        RawText client = connect("1.2");
        for (char c :
                "\n\r\nSEND\ndestination:/topic/a/b\nk\\n:v\\r\ncontent-length:3\n\na\0b\0\nSEND\ndestination:c\n\nplain\0\n"
                        .toCharArray()) {
            client.write("" + c);
        }
        assertThat(take(2)).extracting(Message::toString).containsExactly("a/b {k\n=v\r} a\0b", "c plain");
    }

    @ParameterizedTest
    @ValueSource(strings = {"1.0", "1.1", "1.2"})
    void noTextOfAnEventForgesAHeaderOrAFrame(String version) throws Exception {
        RawText client = confirmed(connect(version), "SUBSCRIBE", "id:1", "destination:/topic/#");
        other.publish(Message.of("a\nforged:1", "body")
                .withHeader("x\n\n\0ERROR\n", "y\r\nforged:2\0")
                .withHeader("forged:3", "")
                .withHeader("content-length", "1")
                .withHeader("subscription ", "9")
                .withHeader("ack", "1-1"));
        String frame = client.next();
        assertThat(body(frame)).isEqualTo("body");
        assertThat(frame)
                .doesNotContain("\nforged:", "\r", "\nack:")
                .containsOnlyOnce("\nsubscription")
                .containsOnlyOnce("\ncontent-length");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            SUBSCRIBE;id:1;destination:/topic/a;selector:a == 1    | column 3
            SUBSCRIBE;id:1;destination:/topic/a.*;selector:a) OR (b | column 2
            SUBSCRIBE;id:1;destination:/topic/a;Selector:a = 1     | goes in the header 'selector'
            SUBSCRIBE;id:1;destination:/topic/a/*                  | the wildcards are + and #
            SUBSCRIBE;destination:/topic/a                         | needs the header id
            SEND;destination:/exchange/a                           | /queue/NAME or /temp-queue/NAME
            SEND;destination:/temp-queue/a                         | this connection has no /temp-queue/a
            SEND;destination:/topic/a/#                            | wildcards are for subscribing
            COMMIT;transaction:none                                | no transaction
            ACK;id:nonsense                                        | ack header
            FLY                                                    | the command FLY
            """)
    void aBadFrameEndsTheConnectionAfterTheEarlierReceipts(String lines, String reason) throws Exception {
        RawText client = connect("1.2")
                .frame("SEND", "destination:/topic/a", "receipt:good")
                .frame(lines.replace(';', '\n'), "receipt:bad");
        assertThat(client.next()).contains("receipt-id:good");
        assertThat(client.rest()).startsWith("ERROR").contains(reason, "receipt-id:bad");
    }

    @Test
    void activeMqsWildcardsStandBetweenDots() throws Exception {
        RawText client =
                confirmed(connect("1.2"), "SUBSCRIBE", "id:1", "destination:/topic/p_.*.>", "selector:n = 1 OR n = 2");
        for (String topic : List.of("px.a.b", "p_", "p_.a", "p_.a.b.c")) {
            publish(other, topic, 2, 4);
        }
        assertThat(List.of(header(client.next(), "destination"), header(client.next(), "destination")))
                .containsExactly("/topic/p_.a", "/topic/p_.a.b.c");
    }

    /** In a selector, ~ is a line end. The last one closes the broker's parenthesis if it is read with comments. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            n > 1 -- hot                        | 2
            n > 1 --                            | 2
            /* hot */ n > 2 OR n = 2            | 2
            -- everything                       | 1
            /* everything */                    | 1
            n > -- 2                            | 3
            n = 1 -- (1~) OR (n = 1 -- 1)       | 2
            """)
    void aCommentInASelectorLeavesTheWildcardsInForce(String selector, int first) throws Exception {
        RawText client = confirmed(
                connect("1.2"),
                "SUBSCRIBE",
                "id:1",
                "destination:/topic/p.*",
                "selector:" + selector.replace("~", "\\n"));
        publish(other, "other", 1, 4);
        publish(other, "p.a", 1, 4);

        assertThat(client.next()).contains("destination:/topic/p.a\n").endsWith("{\"n\":" + first + "}");
    }

    @ParameterizedTest
    @CsvSource({"auto, ''", "client, 2", "client-individual, 02"})
    void aQueueKeepsWhatIsSentUntilItIsAcknowledged(String mode, String left) throws Exception {
        RawText sender = connect("1.2");
        for (int n = 0; n < 3; n++) {
            sender.write("SEND\ndestination:/queue/q\n\n" + n + "\0");
        }
        confirmed(sender, "DISCONNECT").close();
        restart(storing());
        RawText first = confirmed(connect("1.2"), "SUBSCRIBE", "id:1", "destination:/queue/q", "ack:" + mode);
        List<String> frames = List.of(first.next(), first.next(), first.next());
        confirmed(first.frame("ACK", "id:" + header(frames.get(1), "message-id")), "DISCONNECT");

        RawText second = confirmed(connect("1.1"), "SUBSCRIBE", "id:1", "destination:/queue/q");
        for (int n : left.chars().map(Character::getNumericValue).toArray()) {
            assertThat(second.next())
                    .contains("destination:/queue/q", "redelivered:true")
                    .endsWith("\n" + n);
        }
        client().publish("q", "end");
        assertThat(body(second.next())).isEqualTo("end");
    }

    @Test
    void noReceiptOvertakesAnEarlierRefusal() throws Exception {
        assertThat(connect("1.2")
                        .write("SEND\ndestination:/queue/q\n\n" + "x".repeat(2000) + "\0DISCONNECT\nreceipt:r\n\n\0")
                        .rest())
                .startsWith("ERROR")
                .doesNotContain("RECEIPT");
    }

    @Test
    void aNackBringsAnEventAgain() throws Exception {
        RawText client =
                confirmed(connect("1.1"), "SUBSCRIBE", "id:1", "destination:/queue/q", "ack:client-individual");
        other.publish("q", "x");
        assertThat(client.frame("NACK", "subscription:1", "message-id:" + header(client.next(), "message-id"))
                        .next())
                .contains("redelivered:true");
    }

    @Test
    void aTransactionIsAllOrNothing() throws Exception {
        RawText client = connect("1.2");
        for (String name : List.of("aborted", "committed")) {
            client.frame("BEGIN", "transaction:" + name)
                    .write("SEND\ndestination:/queue/q\ntransaction:" + name + "\n\n" + name + "\0");
        }
        confirmed(client.frame("ABORT", "transaction:aborted"), "COMMIT", "transaction:committed")
                .frame("BEGIN", "transaction:large");
        for (int i = 0; i < 2; i++) {
            client.write("SEND\ndestination:/queue/q\ntransaction:large\n\n" + "x".repeat(600) + "\0");
        }
        assertThat(client.frame("COMMIT", "transaction:large").rest()).contains("ERROR", "max-backlog");

        RawText reader = confirmed(connect("1.2"), "SUBSCRIBE", "id:1", "destination:/queue/q", "ack:client");
        String message = reader.next();
        assertThat(body(message)).isEqualTo("committed");
        confirmed(
                reader.frame("BEGIN", "transaction:t")
                        .frame("ACK", "id:" + header(message, "ack"), "transaction:t")
                        .frame("ABORT", "transaction:t"),
                "DISCONNECT");
        other.subscribe("q", "", SubscribeOptions.group("q"), got::add);
        catchUp(other);
        assertThat(got).extracting(Message::text).containsExactly("committed");
    }

    @ParameterizedTest
    @ValueSource(strings = {"activemq.subscriptionName", "durable-subscription-name"})
    void aDurableSubscriptionIsNamedAsInActiveMqOrArtemis(String header) throws Exception {
        String[] subscribe = {"SUBSCRIBE", "id:1", "destination:/topic/a", header + ":s"};
        confirmed(confirmed(connect("1.2", "client-id:c"), subscribe), "UNSUBSCRIBE", "id:1")
                .close();
        other.publish("a", "missed");
        RawText back = confirmed(connect("1.2", "client-id:c"), subscribe);
        assertThat(body(back.next())).isEqualTo("missed");
        confirmed(back, "UNSUBSCRIBE", "id:1", header + ":s");
        assertRefused(() -> other.deleteSubscription("c.s"), SluiceException.Code.NOT_FOUND, "c.s");
    }

    @Test
    void heartBeatsAreSentAndMissed() throws Exception {
        assertThat(connect("1.2", "heart-beat:200,100").rest())
                .startsWith("\n\n")
                .contains("ERROR", "missed its heart-beats");
    }
}
