package io.sluice.broker.internal.rule;

import io.sluice.rules.internal.state.Totals;

/**
 * A rule as an operator sees it.
 *
 * @param totals as they were last committed; nobody changes them
 * @param lag the events that wait for it
 * @param lagMillis how long the oldest of those has been stored
 * @param lastFailure why it last made a dead letter or was refused, since the broker started, or empty
 * @param isBlocked whether its rows are being refused
 */
public record RuleInfo(
        String name,
        String owner,
        String statement,
        Totals totals,
        long lag,
        long lagMillis,
        boolean isBackfilling,
        boolean isBlocked,
        String lastFailure) {}
