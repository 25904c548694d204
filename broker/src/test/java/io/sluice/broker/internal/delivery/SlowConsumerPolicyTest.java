package io.sluice.broker.internal.delivery;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.broker.internal.limits.Limits;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class SlowConsumerPolicyTest {
    private final SlowConsumerPolicy rule = new SlowConsumerPolicy(
            new Limits(1024, 1000, 1 << 20, Duration.ofSeconds(2), Duration.ofSeconds(20), 1, 1, 1, 1, 1, 1));

    private static long second(int second) {
        return TimeUnit.SECONDS.toNanos(second);
    }

    /** Holds for one second in every {@code period}, and returns the first verdict within five minutes. */
    private String holdEvery(int period) {
        for (int at = 0; at < 300; at += period) {
            rule.startHolding(second(at));
            String verdict = rule.judge(second(at + 1), 1001, true);
            rule.stopHolding(second(at + 1));
            if (verdict != null) {
                return at + ": " + verdict;
            }
        }
        return null;
    }

    @Test
    void shortHoldsAddUpWithinAMinute() {
        assertThat(holdEvery(2)).startsWith("40: too slow: publishers were held");
    }

    @Test
    void holdsOlderThanAMinuteAreForgiven() {
        assertThat(holdEvery(4)).isNull();
    }

    @Test
    void anOvershootIsGivenTimeForEachHalf() {
        assertThat(rule.judge(second(0), 5000, true)).isNull();
        rule.drained(500);
        assertThat(rule.judge(second(2), 4500, true)).isNull();
        rule.drained(499);
        assertThat(rule.judge(second(4), 4001, true)).contains("did not drain by half");
    }
}
