package io.sluice.rules.testing;

import io.sluice.core.testing.Dice;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * An event for random rules. Its key and its value are JSON, or null for a field that is missing.
 *
 * @param millis its time, since 1970
 */
public record Sample(int id, long millis, String key, String value, int kind) {
    private static final List<String> KEYS = Arrays.asList("\"a\"", "\"a\"", "\"b\"", "1", "1.0", "null", null);
    private static final List<String> VALUES =
            Arrays.asList("0", "1", "2", "2.0", "3", "-7", "2.5", "0.1", "null", "true", null);

    /** Some are out of order, and many have the same time. They start before 1970, to reach times below zero. */
    public static List<Sample> series(Dice dice, int count) {
        List<Sample> samples = new ArrayList<>();
        long now = -1000L * dice.below(20);
        for (int id = 0; id < count; id++) {
            now += dice.percent(5) ? 1000L * dice.below(15) : 500L * dice.below(3);
            long delay = dice.percent(25) ? 500L * dice.below(10) : 0;
            samples.add(new Sample(id, now - delay, dice.pick(KEYS), dice.pick(VALUES), dice.below(4)));
        }
        return samples;
    }

    public String json() {
        return "{\"id\":" + id + ",\"at\":\"" + Instant.ofEpochMilli(millis) + "\""
                + (key == null ? "" : ",\"k\":" + key) + (value == null ? "" : ",\"v\":" + value) + ",\"kind\":" + kind
                + "}";
    }

    public Sample at(long otherMillis) {
        return new Sample(id, otherMillis, key, value, kind);
    }

    /** A text, a double or null. */
    Object k() {
        return parsed(key);
    }

    /** A double, a boolean or null. */
    Object v() {
        return parsed(value);
    }

    /** NaN if the value is no number, so that no comparison with it holds. */
    double number() {
        return v() instanceof Double number ? number : Double.NaN;
    }

    private static Object parsed(String json) {
        if (json == null || json.equals("null")) {
            return null;
        }
        return json.equals("true") ? true : json.startsWith("\"") ? json.replace("\"", "") : Double.valueOf(json);
    }
}
