package io.sluice.workload.internal;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeMap;

/** Long conjunctions from a small pool of predicates on small integers, against events with half of the attributes. */
final class Paper implements Shape {
    private static final List<String> OPERATORS = List.of("<", "=", "<>", ">");
    private static final List<Parameter> WEIGHTS =
            List.of(Parameter.LESS_WEIGHT, Parameter.EQUAL_WEIGHT, Parameter.UNEQUAL_WEIGHT, Parameter.GREATER_WEIGHT);

    private record Comparison(String operator, int constant) {
        int satisfyingValue(int values, SplittableRandom random) {
            return switch (operator) {
                case "<" -> random.nextInt(1, constant);
                case ">" -> random.nextInt(constant, values) + 1;
                case "=" -> constant;
                default -> (constant + random.nextInt(values - 1)) % values + 1;
            };
        }
    }

    private final int predicates;
    private final int eventAttributes;
    private final int filterValues;
    private final int eventValues;
    private final Zipf popularity;

    /** By attribute. With fewer predicates than attributes, the last attributes have none and are not here. */
    private final List<List<Comparison>> pool = new ArrayList<>();

    private final int attributes;

    Paper(GivenValues parameters, SplittableRandom random) {
        int distinct = parameters.integer(Parameter.DISTINCT_PREDICATES, 1000);
        attributes = parameters.integer(Parameter.ATTRIBUTES, 100);
        predicates = parameters.integer(Parameter.PREDICATES, 18);
        eventAttributes = parameters.integer(Parameter.EVENT_ATTRIBUTES, Math.min(50, attributes));
        filterValues = parameters.integer(Parameter.FILTER_VALUES, 25);
        eventValues = parameters.integer(Parameter.EVENT_VALUES, 25);
        double[] weights = WEIGHTS.stream()
                .mapToDouble(weight -> parameters.number(weight, 1))
                .toArray();
        int used = Math.min(attributes, distinct);
        long possible = Arrays.stream(weights).filter(weight -> weight > 0).count() * (filterValues - 1) * used;
        atMost("--predicates", predicates, used, "the attributes that have predicates");
        atMost("--event-attributes", eventAttributes, attributes, "the attributes");
        atMost("--distinct-predicates", distinct, possible, "what the operators and values allow");
        popularity = new Zipf(used, parameters.number(Parameter.SKEW, 0));
        for (int attribute = 0; attribute < used; attribute++) {
            Set<Comparison> own = new LinkedHashSet<>();
            while (own.size() < distinct / used + (attribute < distinct % used ? 1 : 0)) {
                own.add(comparison(weights, random));
            }
            pool.add(List.copyOf(own));
        }
    }

    /** As first published, the workload matches nothing. */
    @Override
    public double defaultMatchRate() {
        return 0.5;
    }

    /** Each predicate is on another attribute, so that every filter can be matched. */
    @Override
    public Drawn filter(long index, SplittableRandom random) {
        int spread = predicates * 2 / 9;
        int count = Math.min(pool.size(), random.nextInt(predicates - spread, predicates + spread + 1));
        Map<Integer, Comparison> chosen = new LinkedHashMap<>();
        StringBuilder text = new StringBuilder();
        while (chosen.size() < count) {
            int attribute = popularity.draw(random);
            // Under a steep skew, drawing again could go on for very long.
            for (int tries = 0; chosen.containsKey(attribute); tries++) {
                attribute = tries < 8 ? popularity.draw(random) : (attribute + 1) % pool.size();
            }
            Comparison comparison =
                    pool.get(attribute).get(random.nextInt(pool.get(attribute).size()));
            chosen.put(attribute, comparison);
            text.append(text.isEmpty() ? "a" : " AND a")
                    .append(attribute)
                    .append(' ')
                    .append(comparison.operator())
                    .append(' ')
                    .append(comparison.constant());
        }
        return new Drawn(text.toString(), dice -> event(chosen, dice));
    }

    @Override
    public String event(long index, SplittableRandom random) {
        return event(Map.of(), random);
    }

    private String event(Map<Integer, Comparison> toSatisfy, SplittableRandom random) {
        Map<Integer, Integer> values = new TreeMap<>();
        toSatisfy.forEach(
                (attribute, comparison) -> values.put(attribute, comparison.satisfyingValue(filterValues, random)));
        while (values.size() < eventAttributes) {
            values.putIfAbsent(random.nextInt(attributes), 1 + random.nextInt(eventValues));
        }
        return values.entrySet().stream()
                .map(field -> "\"a" + field.getKey() + "\":" + field.getValue())
                .collect(joining(",", "{", "}"));
    }

    private Comparison comparison(double[] weights, SplittableRandom random) {
        int operator = 0;
        for (double left = random.nextDouble(Arrays.stream(weights).sum());
                operator < weights.length - 1 && left >= weights[operator];
                operator++) {
            left -= weights[operator];
        }
        String sign = OPERATORS.get(operator);
        return new Comparison(
                sign, random.nextInt(sign.equals("<") ? 2 : 1, sign.equals(">") ? filterValues : filterValues + 1));
    }

    private static void atMost(String option, int value, long limit, String what) {
        if (value > limit) {
            throw new IllegalArgumentException(option + " is " + value + ", and cannot exceed " + what + ", " + limit);
        }
    }
}
