package io.sluice.broker.internal.rule;

import io.sluice.broker.internal.limits.Limits;
import io.sluice.core.internal.util.MemoryPool;
import io.sluice.rules.internal.run.RuleLimits;
import java.time.Duration;

/** The limits on live rules. {@code Broker.Builder} explains each. */
public record RuleSettings(int maxRules, long maxKeys, long maxStateBytes, Duration idle) {
    public static final RuleSettings DEFAULT = new RuleSettings(100_000, 100_000_000, 16L << 30, Duration.ofMinutes(1));

    /** Each of them is tried on every follower. */
    private static final int MAX_WAITING_PER_KEY = 10_000;

    RuleLimits limitsOfEach(Limits limits) {
        return new RuleLimits(
                maxKeys,
                maxStateBytes,
                MAX_WAITING_PER_KEY,
                limits.maxEventBytes(),
                Limits.MAX_ROW_STEPS,
                new MemoryPool(limits.matchingMemoryBytes()));
    }
}
