package io.sluice.broker.internal.rule;

import java.util.HashMap;
import java.util.Map;
import java.util.TreeSet;
import java.util.function.Consumer;

/** At most one time for each rule, on one clock. */
final class Alarms {
    private record Alarm(long time, LiveRule rule) {}

    private final Map<LiveRule, Alarm> byRule = new HashMap<>();
    private final TreeSet<Alarm> inOrder = new TreeSet<>((one, other) -> one.time != other.time
            ? Long.signum(one.time - other.time)
            : Long.compare(one.rule.input.id(), other.rule.input.id()));

    void set(LiveRule rule, long time) {
        cancel(rule);
        Alarm alarm = new Alarm(time, rule);
        byRule.put(rule, alarm);
        inOrder.add(alarm);
    }

    void cancel(LiveRule rule) {
        Alarm alarm = byRule.remove(rule);
        if (alarm != null) {
            inOrder.remove(alarm);
        }
    }

    /** Takes out the rules whose time has come. */
    void ring(long now, Consumer<LiveRule> action) {
        while (!inOrder.isEmpty() && inOrder.first().time - now <= 0) {
            LiveRule rule = inOrder.first().rule;
            cancel(rule);
            action.accept(rule);
        }
    }
}
