package io.sluice.broker;

import static io.sluice.client.SubscribeOptions.durable;
import static io.sluice.client.SubscribeOptions.fromEarliest;
import static io.sluice.client.SubscribeOptions.group;
import static io.sluice.client.SubscribeOptions.lastValues;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.client.Message;
import io.sluice.client.SluiceClient;
import io.sluice.client.SluiceException.Code;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DataFolderTest extends StoreFixture {
    private static final Path FORMAT_1 = Path.of("src/test/data/format-1");

    /** Leaves the folder as a kill would, with ten events in ten writes, and returns the write-ahead log. */
    private Path crash() throws Exception {
        Path running = folder.resolve("running");
        SluiceClient client = restart(settings().data(running));
        client.subscribe("#", "", durable("d"), got::add).unsubscribe();
        IntStream.range(0, 10).forEach(n -> publish(client, "t", n, n + 1));
        copy(running, data());
        return largest(".log");
    }

    private Path largest(String suffix) throws IOException {
        try (Stream<Path> files = Files.list(data().resolve("db"))) {
            return files.filter(file -> file.toString().endsWith(suffix))
                    .max(Comparator.comparing(file -> file.toFile().length()))
                    .orElseThrow();
        }
    }

    private void assertNotOpened(String reason) {
        assertThatThrownBy(() -> start(storing()))
                .isInstanceOf(IOException.class)
                .hasMessageStartingWith("cannot open the data folder " + data())
                .hasMessageContaining(reason);
    }

    @ParameterizedTest
    @CsvSource({"cut short, 9", "zeroed, 9", "followed by rubbish, 10"})
    void aTornLastWriteIsRecovered(String tear, int survivors) throws Exception {
        Path log = crash();
        byte[] bytes = Files.readAllBytes(log);
        byte[] torn =
                Arrays.copyOf(bytes, bytes.length + (tear.equals("cut short") ? -20 : tear.equals("zeroed") ? 0 : 300));
        Arrays.fill(
                torn,
                tear.equals("zeroed") ? bytes.length - 20 : Math.min(torn.length, bytes.length),
                torn.length,
                (byte) (survivors - 9));
        Files.write(log, torn);

        SluiceClient client = restart(storing());
        publish(client, "t", survivors, 12);
        client.subscribe("#", "", durable("d"), got::add);
        assertThat(takeNumbers(12)).isEqualTo(range(0, 12));
    }

    @Test
    void aTornWriteOfSeveralBlocksIsRecovered() throws Exception {
        SluiceClient first = restart(settings().data(folder.resolve("running")));
        first.subscribe("#", "", durable("d"), got::add).unsubscribe();
        publish(first, "t", 0, 1);
        first.publish(Message.of("t", new byte[200_000]));
        copy(folder.resolve("running"), data());
        Files.write(largest(".log"), Arrays.copyOf(Files.readAllBytes(largest(".log")), 100_000));

        SluiceClient second = restart(storing());
        publish(second, "t", 1, 2);
        second.subscribe("#", "", durable("d"), got::add);
        assertThat(takeNumbers(2)).containsExactly(0, 1);
    }

    @Test
    @Tag("slow")
    void damageToAnyByteBeforeTheLastWriteIsRefused() throws Exception {
        Path log = crash();
        byte[] bytes = Files.readAllBytes(log);
        for (int at = 0; at < bytes.length * 3 / 4; at++) {
            bytes[at] ^= 0x40;
            Files.write(log, bytes);
            assertNotOpened("it is damaged: db/" + log.getFileName());
            bytes[at] ^= 0x40;
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"a table changed", "a table missing", "CURRENT missing", "FORMAT missing"})
    void otherDamageIsRefused(String damage) throws Exception {
        SluiceClient client = restart(storing().retainBytes("#", 1 << 30));
        publish(client, "t", 0, 20_000);
        broker.close();
        Path table = largest(".sst");
        byte[] bytes = Files.readAllBytes(table);
        bytes[bytes.length / 2] ^= 1;
        switch (damage) {
            case "a table changed" -> Files.write(table, bytes);
            case "a table missing" -> Files.delete(table);
            case "CURRENT missing" -> Files.delete(data().resolve("db/CURRENT"));
            default -> Files.delete(data().resolve("FORMAT"));
        }
        assertNotOpened("it is damaged");
    }

    @Test
    void aNewerFormatIsRefused() throws Exception {
        Files.writeString(Files.createDirectories(data()).resolve("FORMAT"), "sluice 3\n");
        assertNotOpened("it has format 3, and this release reads formats 1 and 2");
        assertThat(data().resolve("db")).doesNotExist();
    }

    @Test
    void aSecondBrokerIsRefusedAtItsStartOrWhenItFirstNeedsTheFolder() throws Exception {
        SluiceClient early = connect(start(storing()));
        restart(storing()).subscribe("#", "", durable("d"), got::add);
        assertNotOpened("another broker is using it");
        broker.close();
        assertRefused(() -> early.subscribe("#", "", durable("e"), got::add), Code.STORAGE, "since this one started");
    }

    /** The folder was written by the first release of its format, and is never written again. Its README says what it holds. */
    @Test
    void format1OpensWhole() throws Exception {
        copy(FORMAT_1, data());
        SluiceClient client = restart(storing()
                .retain("orders/#", Duration.ofDays(36_500))
                .keepLast("prices/#", "symbol")
                .maxTries(2));
        RawClient producer = closeLater(new RawClient(broker));
        producer.write(RawClient.MAGIC);
        producer.send(1, 1, 1, 0, 2, "sixteen bytes id");
        producer.expect(2);
        producer.send(3, 1, 0, "orders/eu", "{\"n\":6}", 0, "orders/eu", "{\"n\":7}");
        producer.expect(4);
        producer.close();

        client.subscribe("orders/#", "n >= 2", durable("billing"), got::add);
        assertThat(take(5))
                .extracting(message -> number(message) + " " + message.isRedelivered())
                .containsExactly("3 true", "4 false", "5 false", "6 false", "7 false");
        client.subscribe("orders/#", "", fromEarliest(), got::add);
        List<Message> history = take(8);
        assertThat(history).extracting(StoreFixture::number).isEqualTo(range(0, 8));
        assertThat(List.of(history.get(5).topic(), history.get(5).headers()))
                .containsExactly("orders/ü", Map.of("k", "é"));
        client.publish("prices/x", "{\"symbol\":\"A\",\"n\":4}");
        client.subscribe("prices/#", "", lastValues(), got::add);
        assertThat(takeNumbers(2)).containsExactly(2, 4);
        client.subscribe("dead-letter/#", "", got::add);
        client.subscribe("jobs", "", group("workers").manualAck(), Message::nack);
        assertThat(next(got).topic()).isEqualTo("dead-letter/workers");
    }
}
