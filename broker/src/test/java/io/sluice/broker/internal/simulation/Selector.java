package io.sluice.broker.internal.simulation;

import io.sluice.broker.internal.session.SubscriptionSpec;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;

/**
 * A topic pattern and a filter. The model decides what they match without the broker's evaluator.
 *
 * @param set the filter set that is read in place of a filter, or null. {@link SetModel} knows what it matches.
 */
record Selector(String pattern, String filter, String set) {
    static final Selector DEAD_LETTERS = new Selector("dead-letter/#", "");

    private static final List<String> PATTERNS = List.of("#", "#", "a/#", "a/x", "+/y", "b/#");

    /** The last two have a residual, so they can be left unconfirmed. */
    private static final Map<String, Predicate<Content>> FILTERS = new TreeMap<>(Map.of(
            "n > 2", content -> content.n() > 2,
            "k = 'p'", content -> "p".equals(content.key()),
            "n + m > 6", content -> content.n() + content.m() > 6,
            "k = 'q' AND n * m < 30", content -> "q".equals(content.key()) && content.n() * content.m() < 30));

    Selector(String pattern, String filter) {
        this(pattern, filter, null);
    }

    /** Reads one of the scenario's sets, about half of the time if there are any. */
    static Selector any(Dice dice, List<String> sets) {
        return sets.isEmpty() || dice.oneIn(2) ? any(dice) : new Selector(dice.pick(PATTERNS), "", dice.pick(sets));
    }

    static Selector any(Dice dice) {
        return new Selector(dice.pick(PATTERNS), dice.oneIn(2) ? "" : dice.pick(List.copyOf(FILTERS.keySet())));
    }

    SubscriptionSpec applyTo(SubscriptionSpec spec, boolean wantsPayloads) {
        return set == null ? spec : spec.withSet(set, wantsPayloads);
    }

    /** With a set, this looks only at the topic. */
    boolean matches(Content content) {
        return matchesTopic(content.topic())
                && (filter.isEmpty()
                        || (!content.body().isEmpty() && FILTERS.get(filter).test(content)));
    }

    /** Every topic of the simulation has two levels. */
    private boolean matchesTopic(String topic) {
        if (pattern.endsWith("#")) {
            return topic.regionMatches(0, pattern, 0, pattern.length() - 1);
        }
        return pattern.startsWith("+") ? topic.endsWith(pattern.substring(1)) : topic.equals(pattern);
    }
}
