package io.sluice.broker.internal.webhook;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.limits.SubscriptionQuota;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PostSlotsTest {
    private static final long MEMORY = 3 << 20;

    private final Limits limits = new Limits(1, 1, 1, Duration.ZERO, Duration.ZERO, 1, 1, MEMORY, 1, 1, 2 * MEMORY);
    private final SubscriptionQuota quota = new SubscriptionQuota(limits);
    private final List<String> started = new ArrayList<>();

    private void ask(PostSlots slots, String name, boolean isFirst) {
        if (slots.tryTake(isFirst, () -> ask(slots, name, isFirst))) {
            started.add(name);
        }
    }

    @Test
    void halfAreKeptForQueuesWithNoOtherPost() {
        PostSlots slots = new PostSlots(quota, limits, () -> 4);
        ask(slots, "a1", true);
        ask(slots, "a2", false);
        ask(slots, "a3", false);
        List.of("b", "c", "d", "e").forEach(name -> ask(slots, name, true));
        assertThat(started).containsExactly("a1", "a2", "b", "c");
        IntStream.range(0, 4).forEach(i -> slots.release());
        assertThat(started).endsWith("c", "d", "e");
        slots.release();
        assertThat(started).endsWith("e", "a3");
    }

    @Test
    void postsTakeAQuarterOfTheMemoryAtMost() {
        PostSlots slots = new PostSlots(quota, limits, () -> 1000);
        long taken = IntStream.range(0, 1000)
                .filter(i -> slots.tryTake(true, () -> {}))
                .count();
        assertThat(quota.usedBytes()).isEqualTo(MEMORY / 4);
        slots.whenIdle(() -> started.add("idle"));
        for (int i = 0; i < taken; i++) {
            assertThat(started).isEmpty();
            slots.release();
        }
        assertThat(started).containsExactly("idle");
        assertThat(quota.usedBytes()).isZero();
    }
}
