package io.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.client.Message;
import io.sluice.client.SluiceAdmin;
import io.sluice.client.SluiceClient;
import io.sluice.client.SubscribeOptions;
import java.nio.file.Path;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.LongUnaryOperator;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Kills a broker whose rules are under load, at seeded moments. A longer run is {@code -Dsluice.kills=100}. */
@Tag("slow")
class RuleKillIT {
    private static final int KILLS = Integer.getInteger("sluice.kills", 3);
    private static final int KEYS = 1000;
    /** Event n has the time n, and the key n % KEYS. So a window has this many events of each key. */
    private static final int PER_WINDOW = 3;

    private static final int WINDOW = KEYS * PER_WINDOW;
    private static final String TIME = " TIME BY FROM_EPOCH_SECONDS(n) GROUP BY k ";

    /** A rule, with the value of its row at each place, and how many rows are due after some events. */
    private record Subject(String name, String statement, LongUnaryOperator value, LongUnaryOperator rows) {}

    private static final List<Subject> SUBJECTS = List.of(
            new Subject(
                    "sums",
                    "SELECT SUM(n) AS n FROM 'in'" + TIME + "WINDOW TUMBLING " + WINDOW + " SECONDS",
                    row -> PER_WINDOW * (row / KEYS * WINDOW + row % KEYS + KEYS),
                    events -> (events - 1) / WINDOW * KEYS),
            new Subject(
                    "throttled",
                    "SELECT n FROM 'in'" + TIME + "AT MOST 1 PER " + WINDOW + " SECONDS",
                    row -> row / KEYS * WINDOW + row % KEYS,
                    events -> events / WINDOW * KEYS + Math.min(KEYS, events % WINDOW)),
            new Subject(
                    "pairs",
                    "SELECT $first.n + n AS n FROM 'in' WHERE k = 0" + TIME + "FOLLOWED BY k = 0 WITHIN 1 DAY",
                    row -> (2 * row + 1) * KEYS,
                    events -> (events - 1) / KEYS),
            new Subject(
                    "chained",
                    "SELECT n FROM 'rules/pairs' ON CHANGE OF n",
                    row -> (2 * row + 1) * KEYS,
                    events -> (events - 1) / KEYS));

    private final AtomicBoolean isPublishing = new AtomicBoolean(true);
    private final AtomicLong acknowledged = new AtomicLong();

    @Test
    @Timeout(value = 1, unit = TimeUnit.HOURS)
    void noRowIsLostOrRepeated(@TempDir Path folder) throws Exception {
        SplittableRandom random = new SplittableRandom(Long.getLong("sluice.seed", 1));
        String command = "sluice serve --retain 'rules/#=1d' --rule-idle 1d --port ";
        Sluice serve = Sluice.start(folder, command + 0);
        try {
            String address = serve.address();
            SluiceAdmin admin = SluiceClient.builder(address).admin();
            SUBJECTS.forEach(subject -> admin.createRule(subject.name, subject.statement));
            CompletableFuture<Void> published =
                    CompletableFuture.runAsync(() -> publish(address), task -> new Thread(task).start());
            for (int kill = 0; kill < KILLS; kill++) {
                // Mostly once the publisher is back, and otherwise at any moment of the start.
                if (kill == 0 || random.nextInt(5) > 0) {
                    for (long before = acknowledged.get();
                            acknowledged.get() == before && !published.isDone();
                            Thread.sleep(5)) {
                        serve.address();
                    }
                }
                Thread.sleep(random.nextInt(1200));
                serve.close();
                serve.awaitExit();
                serve = Sluice.start(folder, command + address.replaceFirst(".*:", ""));
            }
            isPublishing.set(false);
            published.join();
            serve.address();
            long rows = 0;
            for (Subject subject : SUBJECTS) {
                rows += check(subject, address);
            }
            System.out.printf("%d kills, %,d events, %,d rows%n", KILLS, acknowledged.get(), rows);
        } finally {
            isPublishing.set(false);
            serve.close();
        }
    }

    private long check(Subject subject, String address) throws InterruptedException {
        try (SluiceClient client = SluiceClient.connect(address)) {
            while (client.admin().rule(subject.name).lag() > 0) {
                Thread.sleep(50);
            }
            AtomicLong rows = new AtomicLong();
            AtomicReference<String> fault = new AtomicReference<>();
            client.subscribe(
                            "rules/" + subject.name,
                            "",
                            SubscribeOptions.fromEarliest().untilNow(),
                            row -> {
                                String expected = "{\"n\":" + subject.value.applyAsLong(rows.getAndIncrement()) + "}";
                                if (!row.text().equals(expected)) {
                                    fault.compareAndSet(null, row.text() + " came in place of " + expected);
                                }
                            })
                    .completion()
                    .join();
            assertThat(fault).as(subject.name).hasNullValue();
            assertThat(rows).as(subject.name).hasValue(subject.rows.applyAsLong(acknowledged.get()));
            return rows.get();
        }
    }

    private void publish(String address) {
        try (SluiceClient client =
                SluiceClient.builder(address).listener(KillIT.QUIET).connect()) {
            for (long n = 0; isPublishing.get(); acknowledged.set(n)) {
                for (long end = n + 2700; n < end; n++) {
                    client.send(Message.of("in", "{\"n\":" + n + ",\"k\":" + n % KEYS + "}"));
                }
                client.flush();
            }
        }
    }
}
