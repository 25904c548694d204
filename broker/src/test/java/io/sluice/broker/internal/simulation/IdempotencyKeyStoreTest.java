package io.sluice.broker.internal.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.Unpooled;
import io.sluice.broker.internal.store.Database;
import io.sluice.broker.internal.store.DiskQuota;
import io.sluice.broker.internal.store.IdempotencyKeyStore;
import io.sluice.broker.internal.store.LocalCommitLog;
import io.sluice.broker.internal.store.Offsets;
import io.sluice.broker.internal.store.StoreSettings;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class IdempotencyKeyStoreTest {
    @Test
    void theSweepDeletesOnlyTheDaysThatHavePassed() throws IOException {
        SimulatedClock clock = new SimulatedClock();
        SimulatedStore store = new SimulatedStore(clock);
        store.putOn(operation -> {});
        StoreSettings settings = new StoreSettings(Duration.ZERO, 1L << 40, 0);
        DiskQuota disk = new DiskQuota(store, settings, clock);
        Database database = new Database(store, new LocalCommitLog(store), new Offsets(clock), disk, settings, clock);
        database.load();
        database.checkWritable();
        IdempotencyKeyStore keys = new IdempotencyKeyStore(database, disk, clock);

        for (int day = 0; day < 12; day++) {
            keys.sweep();
            keys.add(new UUID(0, day));
            assertThat(database.commit()).isNull();
            assertThat(store.entries().keySet().stream().filter(key -> key[0] == 'Y'))
                    .hasSize(Math.min(day + 1, 8));
            assertThat(keys.contains(new UUID(0, Math.max(0, day - 7)))).isTrue();
            clock.advance(Duration.ofDays(1).toMillis());
        }
    }

    /** Told that it is a duplicate, a sender would never try again. */
    @Test
    void aCopyInTheSameCommitFailsWithTheFirst() {
        String post = "POST /topics/t HTTP/1.1\r\nHost: localhost\r\nContent-Length: 2\r\nIdempotency-Key: ";
        try (EmbeddedBroker broker = new EmbeddedBroker()) {
            assertThat(broker.connect("http").write(post + "first\r\n\r\n{}").read())
                    .startsWith("HTTP/1.1 200");
            for (int round = 0; round < 20; round++) {
                List<EmbeddedClient> copies =
                        Stream.generate(() -> broker.connect("http")).limit(8).toList();
                broker.failWrites();
                for (EmbeddedClient copy : copies) {
                    // Past the client, which would run the broker after each.
                    copy.channel()
                            .pipeline()
                            .fireChannelRead(Unpooled.copiedBuffer(post + "k\r\n\r\n{}", UTF_8))
                            .fireChannelReadComplete();
                }
                assertThat(copies)
                        .allSatisfy(copy -> assertThat(copy.write("").read()).startsWith("HTTP/1.1 507"));
                broker.mendDisk();
            }
        }
    }
}
