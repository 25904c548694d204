package io.sluice.broker;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.client.Message;
import io.sluice.client.SluiceClient;
import io.sluice.client.SluiceException.Code;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Subscribers that would rather miss events than be disconnected. */
class SheddingTest extends StoreFixture {
    private static final int EVENTS = 6000;

    /** Publishes while the subscriber reads nothing, and returns what it gets afterwards, up to the last event. */
    private List<Integer> stallThrough(UnaryOperator<SluiceClient.Builder> choice, IntFunction<String> key)
            throws Exception {
        SluiceClient publisher =
                restart(storing().subscriberBufferBytes(256 << 10).drainTimeout(Duration.ofMillis(50)));
        CompletableFuture<Void> resumed = new CompletableFuture<>();
        closeLater(choice.apply(listened()).reconnect(false).connect()).subscribe("#", "", message -> {
            resumed.join();
            got.add(message);
        });
        IntStream.range(0, EVENTS)
                .forEach(n -> publisher.send(
                        Message.of("t", "{\"k\":\"" + key.apply(n) + "\",\"n\":" + n + "}" + " ".repeat(8000))));
        publisher.flush();
        resumed.complete(null);
        List<Integer> numbers = new ArrayList<>();
        do {
            numbers.add(number(next(got)));
        } while (numbers.get(numbers.size() - 1) != EVENTS - 1);
        int missed = heard.stream()
                .mapToInt(line -> Integer.parseInt(line.replace("missed ", "")))
                .sum();
        assertThat(missed).isPositive().isEqualTo(EVENTS - numbers.size());
        assertThat(RawText.get(broker, "/metrics", ""))
                .contains("sluice_events_dropped_total{reason=\"shed\"} " + missed + ".0\n");
        assertThat(numbers).isSorted().doesNotHaveDuplicates();
        return numbers;
    }

    @Test
    void theOldestGoAndAreCounted() throws Exception {
        assertThat(stallThrough(SluiceClient.Builder::dropOldestWhenSlow, n -> ""))
                .containsAll(range(EVENTS - 10, EVENTS));
    }

    @Test
    void theNewestOfEachKeyStaysHoweverOld() throws Exception {
        assertThat(stallThrough(client -> client.keepNewestWhenSlow("k"), n -> n == 4000 ? "rare" : "usual" + n % 3))
                .contains(4000, EVENTS - 3, EVENTS - 2);
    }

    @Test
    void aKeyThatIsNoFieldIsRefused() throws Exception {
        restart(storing());
        assertRefused(() -> listened().keepNewestWhenSlow("a +").connect(), Code.BAD_REQUEST, "'a +' is not a field");
    }
}
