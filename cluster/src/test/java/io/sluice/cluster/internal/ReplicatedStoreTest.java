package io.sluice.cluster.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.broker.internal.store.CommitLog;
import io.sluice.broker.internal.store.MutationBatch;
import io.sluice.broker.internal.store.UnknownCommitException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ReplicatedStoreTest extends ReplicaFixture {
    private ReplicatedStore store;

    @BeforeEach
    void lead() throws IOException {
        store = new ReplicatedStore(replica);
        store.lead(begin());
    }

    @Test
    void commitsThatNeedNotBeDurableGoWithTheNextThatMust() throws IOException {
        for (int i = 0; i < 100; i++) {
            store.commit(put("k", "ack " + i), false);
        }
        assertThat(log).hasSize(1);

        store.commit(put("j", "event"), true);
        store.commit(new MutationBatch(), true);

        assertThat(log).hasSize(2);
        assertThat(get(replica, "k")).isEqualTo("ack 99");
    }

    @Test
    void closingCommitsWhatWaits() throws IOException {
        store.commit(put("k", "ack"), false);

        store.close();

        assertThat(get(replica, "k")).isEqualTo("ack");
    }

    @Test
    void aCoreCannotReadWhatALaterLeaderHasWritten() throws IOException {
        begin().commit(put("k", "theirs"));

        assertThatThrownBy(() -> store.get(new byte[] {'k'})).isInstanceOf(UnknownCommitException.class);
    }

    @Test
    void readsSeeEveryCommitWhetherItWaitsOrNot() {
        Random random = new Random(1);
        TreeMap<String, String> model = new TreeMap<>();
        Supplier<String> key = () -> "k" + (char) ('a' + random.nextInt(20));
        for (int step = 0; step < 2000; step++) {
            String one = key.get();
            String end = one + "~";
            MutationBatch batch = new MutationBatch();
            switch (random.nextInt(20)) {
                case 0 -> {
                    batch.deleteRange("k".getBytes(UTF_8), end.getBytes(UTF_8));
                    model.headMap(end).clear();
                }
                case 1, 2, 3, 4, 5, 6 -> {
                    batch.delete(one.getBytes(UTF_8));
                    model.remove(one);
                }
                default -> {
                    batch = put(one, "v" + step);
                    model.put(one, "v" + step);
                }
            }
            assertThat(store.commit(batch, random.nextInt(10) == 0)).isInstanceOf(CommitLog.Done.class);

            String from = key.get();
            int most = 1 + random.nextInt(12);
            List<String> seen = new ArrayList<>();
            store.scan(from.getBytes(UTF_8), "kr".getBytes(UTF_8), (name, value) -> {
                seen.add(new String(name, UTF_8) + "=" + new String(value, UTF_8));
                return seen.size() < most;
            });
            assertThat(seen)
                    .isEqualTo(model.tailMap(from).entrySet().stream()
                            .filter(entry -> entry.getKey().compareTo("kr") < 0)
                            .limit(most)
                            .map(Object::toString)
                            .toList());
            assertThat(store.get(from.getBytes(UTF_8)))
                    .isEqualTo(model.containsKey(from) ? model.get(from).getBytes(UTF_8) : null);
        }
    }
}
