package io.sluice.broker.internal.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.broker.internal.store.Database;
import io.sluice.broker.internal.store.DiskQuota;
import io.sluice.broker.internal.store.IdempotencyKeyStore;
import io.sluice.broker.internal.store.LocalCommitLog;
import io.sluice.broker.internal.store.Offsets;
import io.sluice.broker.internal.store.StoreSettings;
import java.io.IOException;
import java.time.Duration;
import java.util.UUID;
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
}
