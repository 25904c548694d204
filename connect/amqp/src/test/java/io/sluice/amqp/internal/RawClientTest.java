package io.sluice.amqp.internal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.broker.Broker;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.qpid.protonj2.types.Binary;
import org.apache.qpid.protonj2.types.Symbol;
import org.apache.qpid.protonj2.types.UnknownDescribedType;
import org.apache.qpid.protonj2.types.messaging.Accepted;
import org.apache.qpid.protonj2.types.messaging.AmqpValue;
import org.apache.qpid.protonj2.types.messaging.ApplicationProperties;
import org.apache.qpid.protonj2.types.messaging.Data;
import org.apache.qpid.protonj2.types.messaging.Header;
import org.apache.qpid.protonj2.types.messaging.Properties;
import org.apache.qpid.protonj2.types.messaging.Source;
import org.apache.qpid.protonj2.types.messaging.Target;
import org.apache.qpid.protonj2.types.messaging.TerminusDurability;
import org.apache.qpid.protonj2.types.transactions.Coordinator;
import org.apache.qpid.protonj2.types.transactions.Declare;
import org.apache.qpid.protonj2.types.transactions.Discharge;
import org.apache.qpid.protonj2.types.transactions.TransactionalState;
import org.apache.qpid.protonj2.types.transactions.TxnCapability;
import org.apache.qpid.protonj2.types.transport.Attach;
import org.apache.qpid.protonj2.types.transport.Begin;
import org.apache.qpid.protonj2.types.transport.Close;
import org.apache.qpid.protonj2.types.transport.Detach;
import org.apache.qpid.protonj2.types.transport.Disposition;
import org.apache.qpid.protonj2.types.transport.End;
import org.apache.qpid.protonj2.types.transport.Flow;
import org.apache.qpid.protonj2.types.transport.Open;
import org.apache.qpid.protonj2.types.transport.Role;
import org.apache.qpid.protonj2.types.transport.Transfer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Frames that Qpid JMS would not send, and seeded damage to a whole conversation. bin/fuzz starts from that conversation too. */
class RawClientTest {
    private static final byte[] HEADER = "AMQP\0\1\0\0".getBytes(ISO_8859_1);

    private static Broker broker;

    @BeforeAll
    static void start(@TempDir Path data) throws Exception {
        broker = Brokers.sluice(data).start();
    }

    @AfterAll
    static void stop() {
        broker.close();
    }

    @Test
    void whatIsLeftOutIsRefusedByName() throws Exception {
        assertThat(answerTo(session(
                        frame(sender(0).setTarget(new Coordinator().setCapabilities(TxnCapability.DISTRIBUTED_TXN))))))
                .contains("amqp:not-implemented", "XA");
        assertThat(answerTo(session(frame(receiver(
                        0,
                        source("t")
                                .setFilter(Map.of(
                                        Symbol.valueOf("xpath"),
                                        new UnknownDescribedType(Symbol.valueOf("x"), "/a"))))))))
                .contains("amqp:not-implemented", "'xpath'");
        assertThat(answerTo(List.of("AMQP\0\0\11\1".getBytes(ISO_8859_1)))).isEqualTo("AMQP\3\1\0\0");
        assertThat(answerTo(session(new byte[] {1, 0, 0, 0, 2, 0, 0, 0}))).contains("a frame has 8 to 131072 bytes");
    }

    @Test
    void aMessageThatIsNestedTooDeeplyIsRejectedAndTheNextIsTaken() throws Exception {
        Object nested = "x";
        for (int i = 0; i < 200; i++) {
            nested = List.of(nested);
        }
        assertThat(answerTo(session(
                        frame(sender(0).setTarget(new Target().setAddress("t"))),
                        frame(receiver(1, source("t"))),
                        frame(flow(1)),
                        frame(transfer(0, 0), new AmqpValue<>(nested)),
                        frame(transfer(0, 1), new AmqpValue<>("the next")),
                        frame(receiver(2, source("other"))))))
                .contains("not in AMQP's encoding", "the next");
    }

    @Test
    @Tag("slow")
    void noDamageMakesTheBrokerFail() throws Exception {
        List<byte[]> frames = conversation();
        assertThat(answerTo(frames)).contains("the body").doesNotContain("amqp:internal-error", "amqp:invalid-field");
        Files.write(Path.of("target", "fuzz-seed"), join(frames));
        Random random = new Random(Long.getLong("sluice.seed", 1));
        for (int i = 0; i < Integer.getInteger("sluice.mutations", 600); i++) {
            List<byte[]> damaged = new ArrayList<>(frames);
            int place = 1 + random.nextInt(frames.size() - 1);
            switch (random.nextInt(6)) {
                case 0 -> damaged.remove(place);
                case 1 -> damaged.add(place, frames.get(random.nextInt(frames.size())));
                default -> {
                    byte[] frame = frames.get(place).clone();
                    frame[4 + random.nextInt(frame.length - 4)] =
                            (byte) (random.nextBoolean() ? random.nextInt() : 0x40 + random.nextInt(6));
                    damaged.set(place, frame);
                }
            }
            assertThat(answerTo(damaged))
                    .as("mutation %d, of frame %d", i, place)
                    .doesNotContain("the broker failed");
        }
        assertThat(broker.stopped()).isNotDone();
    }

    private static List<byte[]> conversation() {
        Source selecting = source("/queue/q")
                .setFilter(Map.of(
                        Symbol.valueOf("s"),
                        new UnknownDescribedType(Symbol.valueOf("apache.org:selector-filter:string"), "n > 0")));
        Binary transaction = new Binary(new byte[] {0, 0, 0, 0, 0, 0, 0, 1});
        return session(
                frame(sender(0).setTarget(new Target().setAddress("/queue/q"))),
                frame(receiver(1, selecting)),
                frame(flow(1)),
                frame(receiver(2, source("q"))),
                frame(flow(2)),
                frame(receiver(3, source("q").setDurable(TerminusDurability.UNSETTLED_STATE))),
                frame(receiver(4, source("/queue/q").setDistributionMode(Symbol.valueOf("copy")))),
                frame(flow(4).setDrain(true)),
                frame(sender(5).setTarget(new Target().setDynamic(true))),
                frame(sender(6).setTarget(new Coordinator())),
                frame(
                        transfer(0, 0),
                        new Header().setPriority((byte) 7).setTimeToLive(5000),
                        new Properties().setReplyTo("r").setCorrelationId(new UUID(1, 2)),
                        new ApplicationProperties(Map.of("n", 1)),
                        new AmqpValue<>(Map.of("k", List.of(1.5, "the body")))),
                frame(transfer(6, 1), new AmqpValue<>(new Declare())),
                frame(transfer(0, 2).setState(new TransactionalState().setTxnId(transaction)), new Data(new byte[] {1
                })),
                frame(transfer(6, 3), new AmqpValue<>(new Discharge().setTxnId(transaction))),
                frame(new Disposition()
                        .setRole(Role.RECEIVER)
                        .setFirst(0)
                        .setLast(1)
                        .setSettled(true)
                        .setState(Accepted.getInstance())),
                frame(new Detach().setHandle(3).setClosed(true)),
                frame(new End()),
                frame(new Close()));
    }

    private static List<byte[]> session(byte[]... frames) {
        return Stream.concat(
                        Stream.of(
                                HEADER,
                                frame(new Open().setContainerId("c")),
                                frame(new Begin()
                                        .setNextOutgoingId(0)
                                        .setIncomingWindow(1000)
                                        .setOutgoingWindow(1000))),
                        Stream.of(frames))
                .toList();
    }

    private static Source source(String address) {
        return new Source().setAddress(address);
    }

    private static Attach sender(int handle) {
        return new Attach()
                .setName("l" + handle)
                .setHandle(handle)
                .setRole(Role.SENDER)
                .setInitialDeliveryCount(0);
    }

    private static Attach receiver(int handle, Source source) {
        return new Attach()
                .setName("l" + handle)
                .setHandle(handle)
                .setRole(Role.RECEIVER)
                .setSource(source);
    }

    private static Flow flow(int handle) {
        return new Flow()
                .setNextIncomingId(0)
                .setIncomingWindow(1000)
                .setNextOutgoingId(0)
                .setOutgoingWindow(1000)
                .setHandle(handle)
                .setDeliveryCount(0)
                .setLinkCredit(10);
    }

    private static Transfer transfer(int handle, int id) {
        return new Transfer().setHandle(handle).setDeliveryId(id).setDeliveryTag(new byte[] {(byte) id});
    }

    private static String answerTo(List<byte[]> frames) throws IOException {
        try (Socket socket = new Socket(
                InetAddress.getLoopbackAddress(),
                Integer.parseInt(broker.address().replaceFirst(".*:", "")))) {
            socket.setSoTimeout(20_000);
            socket.getOutputStream().write(join(frames));
            socket.shutdownOutput();
            return new String(socket.getInputStream().readAllBytes(), ISO_8859_1);
        }
    }

    private static byte[] join(List<byte[]> frames) {
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        frames.forEach(all::writeBytes);
        return all.toByteArray();
    }

    /** A performative, and any sections that follow it. */
    private static byte[] frame(Object... parts) {
        return new Codec().frameOf(parts);
    }
}
