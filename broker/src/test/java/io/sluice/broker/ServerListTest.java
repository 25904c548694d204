package io.sluice.broker;

import static io.sluice.client.SubscribeOptions.durable;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.client.Message;
import io.sluice.client.SluiceClient;
import io.sluice.client.SluiceException.Code;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The Java client with a list of servers. */
class ServerListTest extends StoreFixture {
    private static final byte[] RELAYED_WELCOME = RawClient.frame(2, 1, 60_000, 1024, 1000, 1000, 1000, 6, "");

    private String listOf(ScriptedServer... servers) {
        return Stream.of(servers).map(server -> closeLater(server).address()).collect(Collectors.joining(","));
    }

    /** Passes a connection on to the broker of that moment, and from the broker only the frames that are no ACK, or all. */
    private void relay(Socket client, boolean losesAcks) throws IOException {
        try (client;
                Socket leader = new Socket(InetAddress.getLoopbackAddress(), RawText.port(broker))) {
            new Thread(() -> {
                        try {
                            client.getInputStream().transferTo(leader.getOutputStream());
                        } catch (IOException closed) {
                            // The other direction ends both.
                        }
                    })
                    .start();
            for (DataInputStream in = new DataInputStream(leader.getInputStream()); ; ) {
                byte[] frame = in.readNBytes(in.readInt());
                if (!losesAcks || frame[0] != 4) {
                    DataOutputStream out = new DataOutputStream(client.getOutputStream());
                    out.writeInt(frame.length);
                    out.write(frame);
                }
            }
        }
    }

    @Test
    void whatOneServerStoredAndDidNotAcknowledgeIsNotStoredAgainByTheNext() throws Exception {
        SluiceClient watcher = restart(storing());
        watcher.subscribe("#", "", durable("d"), got::add).unsubscribe();
        watcher.subscribe("#", "", got::add);
        Broker first = broker;
        ScriptedServer old = new ScriptedServer(connection -> relay(connection, true));
        ScriptedServer elected = new ScriptedServer(connection -> {
            if (broker.equals(first)) {
                connection.close();
            } else {
                relay(connection, false);
            }
        });
        SluiceClient publisher = closeLater(SluiceClient.connect(listOf(old, elected)));
        range(0, 100).forEach(n -> publisher.send(Message.of("t", "{\"n\":" + n + "}")));
        assertThat(takeNumbers(100)).isEqualTo(range(0, 100));

        old.close();
        first.close();
        broker = start(storing());
        publish(publisher, "t", 100, 200);
        client().subscribe("#", "", durable("d"), got::add);
        assertThat(takeNumbers(200)).isEqualTo(range(0, 200));
    }

    @Test
    void theLeaderIsPreferredToARelayAndASilentServerIsPassed() throws Exception {
        restart(storing());
        AtomicBoolean hasRelayed = new AtomicBoolean();
        // Only once, or on a busy machine its second WELCOME could beat the broker's first.
        ScriptedServer follower = new ScriptedServer(connection ->
                connection.getOutputStream().write(hasRelayed.getAndSet(true) ? new byte[0] : RELAYED_WELCOME));
        SluiceClient client =
                closeLater(SluiceClient.builder(listOf(ScriptedServer.silent(), follower) + "," + broker.address())
                        .timeout(Duration.ofSeconds(8))
                        .connect());
        // Only the real broker answers.
        client.publish("t", "x");
        assertThat(follower.connections()).isPositive();
    }

    @Test
    void aRelayWillDoIfNoServerLeadsAndAtOnceIfItIsTheOnlyOne() throws Exception {
        ScriptedServer follower = ScriptedServer.answering(RELAYED_WELCOME);
        closeLater(SluiceClient.connect(follower.address()));
        assertThat(follower.connections()).isEqualTo(1);
        closeLater(SluiceClient.connect(listOf(follower, ScriptedServer.silent(), ScriptedServer.closing())));
        assertThat(follower.connections()).isEqualTo(3);
    }

    @Test
    void aLeaderThatGoesSilentIsLeft() throws Exception {
        CompletableFuture<byte[]> hello = new CompletableFuture<>();
        ScriptedServer paused = new ScriptedServer(connection -> {
            if (hello.complete(ScriptedServer.readHello(connection))) {
                connection.getOutputStream().write(RawClient.frame(2, 1, 100, 1024, 1000, 1000, 1000));
            }
        });
        restart(storing()).subscribe("#", "", got::add);
        ScriptedServer elected = new ScriptedServer(connection -> {
            if (hello.isDone()) {
                relay(connection, false);
            }
        });
        closeLater(SluiceClient.connect(listOf(paused, elected))).publish("t", "x");
        assertThat(next(got).text()).isEqualTo("x");
        assertThat(hello.get()).as("asks for a heart-beat of 1,000 ms").startsWith(1, 1, 1, 0xE8, 0x07);
    }

    @Test
    void aFailureToConnectNamesEachCause() throws Exception {
        ScriptedServer full = ScriptedServer.answering(RawClient.frame(12, 13, 1, 0, "too many"));
        ScriptedServer other = ScriptedServer.answering(new byte[] {'H', 'T', 'T', 'P'});
        assertThatThrownBy(() -> SluiceClient.connect(listOf(full, other)))
                .hasMessage(
                        "cannot connect to any server: %s (too many), %s (what answers there is not a Sluice broker)",
                        full.address(), other.address());

        ScriptedServer silent = ScriptedServer.silent();
        SluiceClient.Builder hurried =
                SluiceClient.builder(listOf(full, silent)).timeout(Duration.ofMillis(700));
        assertRefused(hurried::connect, Code.DISCONNECTED, "(too many), " + silent.address() + " (no answer");
    }

    @Test
    void aWrongPasswordEndsTheSearch() throws Exception {
        ScriptedServer strict = ScriptedServer.answering(RawClient.frame(12, 16, 0, 0, "wrong password"));
        String servers = listOf(strict, ScriptedServer.silent());
        assertRefused(() -> SluiceClient.connect(servers), Code.UNAUTHENTICATED, "wrong password");
        assertThat(strict.connections()).isEqualTo(1);
    }
}
