package io.sluice.broker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.client.QueueDefinition;
import io.sluice.client.SluiceAdmin;
import io.sluice.client.SluiceClient;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Consumers of one queue that each have a selector, through STOMP. */
class QueueSelectorTest extends UsersFixture {
    private RawText consumer(String selector, String... more) throws IOException {
        RawText client = stomp("root");
        client.next();
        client.frame(Stream.concat(
                        Stream.of("SUBSCRIBE", "id:1", "destination:/queue/q", "selector:" + selector, "receipt:r"),
                        Stream.of(more))
                .toArray(String[]::new));
        assertThat(client.next()).startsWith("RECEIPT");
        return client;
    }

    private static int numberIn(String frame) {
        return Integer.parseInt(frame.replaceFirst("(?s).*\"n\":(-?\\d+).*", "$1"));
    }

    private static void leave(RawText client) throws IOException {
        client.frame("DISCONNECT", "receipt:bye").rest();
    }

    @Test
    @Tag("slow")
    void unselectedEventsMakeRoomAndWantedOnesAreKeptAcrossARestart() throws Exception {
        writeUsers();
        Broker.Builder settings = storing().users(usersFile()).maxBacklogBytes(4000);
        startAgain(settings);
        leave(consumer("n < 0"));
        startAgain(settings);
        SluiceClient client = client("root");

        publish(client, "q", -1, 0);
        publish(client, "q", 0, 5000);
        while (client.admin().queue("q").bytes() > 4000) {
            Thread.sleep(5);
        }
        assertThat(client.admin().peek("q", 0))
                .extracting(event -> numberIn(event.message().text()))
                .startsWith(-1)
                .endsWith(4998, 4999)
                .hasSizeLessThan(100);
        assertThat(RawText.get(broker, "/metrics", "root:" + token("root")))
                .containsPattern("reason=\"unselected\"} 49\\d\\d");

        // A selector that comes later claims its events, which can then no longer be dropped.
        RawText late = consumer("n = 4999", "ack:client");
        assertThat(numberIn(late.next())).isEqualTo(4999);
        leave(late);
        assertThatThrownBy(() -> publish(client, "q", -200, -1)).hasMessageContaining("max-backlog");
        publish(client, "q", 0, 100);
        RawText all = consumer("");
        assertThat(List.of(numberIn(all.next()), numberIn(all.next()))).containsExactly(-1, 4999);
    }

    @Test
    void aSelectorNarrowsAManagedQueueAndEndsWhenThatGetsAnotherPattern() throws Exception {
        startWith();
        SluiceClient client = client("root");
        client.admin().createQueue("q", QueueDefinition.empty().topic("t/#").where("n > 1"));
        publish(client, "t/a", 0, 4);
        RawText odd = consumer("n % 2 = 1");
        assertThat(numberIn(odd.next())).isEqualTo(3);

        client.admin().updateQueue("q", QueueDefinition.empty().topic("other"));

        assertThat(odd.rest()).contains("has been changed");
        publish(client, "other", 4, 6);
        assertThat(numberIn(consumer("n % 2 = 1").next())).isEqualTo(5);
        assertThat(numberIn(consumer("").next())).isEqualTo(2);
    }

    @Test
    void onlySoManyIdleSelectorsAreRemembered() throws Exception {
        startWith();
        for (int n = 0; n < 80; n++) {
            leave(consumer("n = " + n));
        }
        assertThat(RawText.get(broker, "/subscriptions", "root:" + token("root")))
                .contains("n = 79", "n = 20")
                .doesNotContain("n = 10");
    }

    /** Consumers overlap, fail, leave with events in hand, and come back after restarts. */
    @Tag("slow")
    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void eachEventIsAcceptedOnceByAConsumerWhoseSelectorTakesIt(int seed) throws Exception {
        writeUsers();
        Broker.Builder settings = storing().users(usersFile()).maxTries(1000);
        startAgain(settings);
        Random random = new Random(seed);
        Set<Integer> left = new TreeSet<>();
        List<RawText> holders = new ArrayList<>();
        leave(consumer("n < 0"));
        for (int step = 0, next = 0; step < 24; step++) {
            int count = random.nextInt(4) == 0 ? 1500 : 20;
            publish(client("root"), "q", next, next + count);
            IntStream.range(next, next + count).forEach(left::add);
            next += count;
            // This one takes a few and does not answer.
            int held = 2 + random.nextInt(4);
            holders.add(consumer("n % " + held + " = 0", "ack:client-individual", "prefetch-count:3"));
            if (random.nextInt(3) == 0) {
                for (RawText each : holders) {
                    leave(each);
                }
                holders.clear();
                if (random.nextInt(4) == 0) {
                    startAgain(settings);
                }
                int divisor = 1 + random.nextInt(5);
                takeAll(divisor, left);
            }
        }
        for (RawText each : holders) {
            leave(each);
        }
        takeAll(1, left);
        assertThat(client("root").admin().queue("q").events()).isZero();
    }

    /** They must come in order. */
    private void takeAll(int divisor, Set<Integer> left) throws Exception {
        SluiceAdmin admin = client("root").admin();
        while (admin.queue("q").consumers() > 0) {
            Thread.sleep(1);
        }
        RawText client = consumer(divisor == 1 ? "" : "n % " + divisor + " = 0");
        for (int expected : left.stream().filter(n -> n % divisor == 0).toList()) {
            assertThat(numberIn(client.next())).isEqualTo(expected);
            left.remove(expected);
        }
        leave(client);
    }
}
