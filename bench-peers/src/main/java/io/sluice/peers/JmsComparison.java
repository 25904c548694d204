package io.sluice.peers;

import io.sluice.broker.Broker;
import io.sluice.broker.internal.runtime.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.activemq.artemis.core.config.impl.ConfigurationImpl;
import org.apache.activemq.artemis.core.server.embedded.EmbeddedActiveMQ;

/** Runs {@link JmsProgram} on Sluice and on Artemis in turns. Both are in this process, and sync a stored message before they acknowledge it. */
public final class JmsComparison {
    private static final int WARM_UPS = 3;
    private static final int ROUNDS = 5;
    private static final double SECONDS_PER_ROUND = 2;
    private static final int QUEUE_CONSUMERS = 1000;
    private static final int MATCHES_EACH = 10;

    private JmsComparison() {}

    /** The arguments, if not 10,000 and a million, are the numbers of selectors and of messages in the backlog. */
    public static void main(String[] arguments) throws Exception {
        int selectors = arguments.length > 0 ? Integer.parseInt(arguments[0]) : 10_000;
        int backlog = arguments.length > 1 ? Integer.parseInt(arguments[1]) : 1_000_000;
        ArtemisBroker.quieten();
        Path folder = Files.createTempDirectory("jms-comparison");
        try {
            for (int count : new int[] {0, selectors}) {
                for (boolean isStored : new boolean[] {false, true}) {
                    compare(folder.resolve(count + "-" + isStored), count, isStored);
                }
            }
            for (int size : new int[] {0, backlog}) {
                for (int consumers : new int[] {1, QUEUE_CONSUMERS}) {
                    selectFromBacklog(folder.resolve("backlog-" + size + "-" + consumers), size, consumers);
                }
            }
        } finally {
            Folders.delete(folder);
        }
    }

    private static void compare(Path data, int selectors, boolean isStored) throws Exception {
        ConfigurationImpl settings = new ConfigurationImpl()
                .setPersistenceEnabled(isStored)
                .setSecurityEnabled(false)
                .setJMXManagementEnabled(false)
                .addAcceptorConfiguration("amqp", "tcp://127.0.0.1:0?protocols=AMQP");
        settings.setBrokerInstance(data.resolve("artemis").toFile());
        EmbeddedActiveMQ artemis =
                new EmbeddedActiveMQ().setConfiguration(settings).start();
        String address = "127.0.0.1:"
                + artemis.getActiveMQServer()
                        .getRemotingService()
                        .getAcceptor("amqp")
                        .getActualPort();
        boolean isQueue = isStored && selectors == 0;
        try (Broker sluice = sluice(data.resolve("sluice"));
                JmsProgram ours = new JmsProgram(sluice.address(), "orders", isQueue, isStored);
                JmsProgram theirs = new JmsProgram(address, "orders", isQueue, isStored)) {
            ours.listen(selectors);
            theirs.listen(selectors);
            double[][] rates = rates(List.of(ours, theirs), selectors);
            double[] ratios = IntStream.range(0, ROUNDS)
                    .mapToDouble(i -> rates[0][i] / rates[1][i])
                    .toArray();
            System.out.printf(
                    Locale.ROOT,
                    "%,d selectors, %s: Sluice %,.0f messages/s, Artemis %,.0f, ratio %.2f%n",
                    selectors,
                    isStored ? "stored" : "not stored",
                    median(rates[0]),
                    median(rates[1]),
                    median(ratios));
        } finally {
            artemis.stop();
        }
    }

    /** The consumers' matches are spread over a backlog that nobody wants. They are then sent new messages. */
    private static void selectFromBacklog(Path data, int backlog, int consumers) throws Exception {
        int matches = consumers * MATCHES_EACH;
        int step = 1 + backlog / matches;
        try (Broker sluice = sluice(data);
                JmsProgram program = new JmsProgram(sluice.address(), "orders", true, true)) {
            program.send(step * matches, i -> i % step == step - 1 ? i / step % consumers : -1);
            long start = System.nanoTime();
            program.listen(consumers);
            program.await(matches);
            System.out.printf(
                    Locale.ROOT,
                    "%,d consumers, %,d unwanted messages: all matches after %.2f s, and then %,.0f new messages/s%n",
                    consumers,
                    (step - 1) * matches,
                    (System.nanoTime() - start) / 1e9,
                    median(rates(List.of(program), consumers)[0]));
        }
    }

    private static Broker sluice(Path data) throws IOException {
        return Broker.builder().port(0).maxConnections(100).data(data).start();
    }

    /** By program and round. Each round is sized from the one before. */
    private static double[][] rates(List<JmsProgram> programs, int accounts) throws Exception {
        double[][] rates = new double[programs.size()][ROUNDS];
        int[] counts = IntStream.range(0, programs.size()).map(i -> 1000).toArray();
        Random random = new Random(1);
        for (int round = -WARM_UPS; round < ROUNDS; round++) {
            for (int i = 0; i < programs.size(); i++) {
                long start = System.nanoTime();
                programs.get(i).send(counts[i], unused -> random.nextInt(Math.max(1, accounts)));
                programs.get(i).await(counts[i]);
                double rate = counts[i] * 1e9 / (System.nanoTime() - start);
                rates[i][Math.max(0, round)] = rate;
                counts[i] = (int) (rate * SECONDS_PER_ROUND) + 1;
            }
        }
        return rates;
    }

    private static double median(double[] values) {
        return Arrays.stream(values).sorted().toArray()[values.length / 2];
    }
}
