package io.sluice.workload.internal;

import java.util.Locale;

/** What can be set on a workload. Each shape takes only the parameters that mean something to it. */
public enum Parameter {
    FILTERS_PER_SUBSCRIBER(1, 1000, "Filters that are joined by OR into one subscription. Default: 1."),
    MATCH_RATE(0, 1, "The share of events that are made to match some filter. Default: 0.5 for paper, else 0."),
    SKEW(
            0,
            4,
            "The Zipf exponent of symbols (alerts: 0.8), accounts (routing: 0), attributes (paper: 0) or tags (mixed: 0.8)."),
    PREDICATES(1, 1000, "paper: the average number in a filter. Default: 18, for 14 to 22."),
    DISTINCT_PREDICATES(1, 10_000_000, "paper: the size of the pool that they come from. Default: 1000."),
    ATTRIBUTES(1, 100_000, "paper: distinct attributes. Default: 100."),
    EVENT_ATTRIBUTES(1, 100_000, "paper: attributes in an event. Default: 50."),
    FILTER_VALUES(2, 1_000_000_000, "paper: constants are from 1 to this. Default: 25."),
    EVENT_VALUES(1, 1_000_000_000, "paper: events' values are from 1 to this. Default: 25."),
    LESS_WEIGHT(0, 1000, "paper: the weight of < in the operator mix. Default: 1."),
    EQUAL_WEIGHT(0, 1000, "paper: the weight of =. Default: 1."),
    UNEQUAL_WEIGHT(0, 1000, "paper: the weight of <>. Default: 1."),
    GREATER_WEIGHT(0, 1000, "paper: the weight of >. Default: 1.");

    private final int min;
    private final int max;
    private final String description;

    Parameter(int min, int max, String description) {
        this.min = min;
        this.max = max;
        this.description = description;
    }

    public String option() {
        return "--" + name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    public String description() {
        return description;
    }

    double checked(double value) {
        if (!(value >= min && value <= max)) {
            throw new IllegalArgumentException(option() + " is from " + min + " to " + max + ", not " + value);
        }
        return value;
    }
}
