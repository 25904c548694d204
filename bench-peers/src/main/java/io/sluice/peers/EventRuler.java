package io.sluice.peers;

import static java.util.stream.Collectors.joining;

import io.sluice.bench.internal.PeerMatcher;
import io.sluice.core.internal.plan.Predicate;
import io.sluice.core.internal.syntax.Printer;
import io.sluice.core.internal.value.Value;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import software.amazon.event.ruler.GenericMachine;

/** Amazon's Event Ruler: one machine for all rules, asked with {@code rulesForJSONEvent}. */
public final class EventRuler implements PeerMatcher {
    @Override
    public String name() {
        return "Event Ruler";
    }

    @Override
    public @Nullable Object translate(String filter) {
        List<FieldTest> tests = FieldTest.of(filter);
        return tests == null ? null : tests.stream().map(EventRuler::member).collect(joining(",", "{", "}"));
    }

    @Override
    public Index newIndex() {
        GenericMachine<Integer> machine = GenericMachine.<Integer>builder().build();
        AtomicInteger ids = new AtomicInteger();
        return new Index() {
            @Override
            public void add(List<Object> rules) throws IOException {
                for (Object rule : rules) {
                    machine.addRule(ids.getAndIncrement(), (String) rule);
                }
            }

            @Override
            public int countMatches(String json) throws Exception {
                return machine.rulesForJSONEvent(json).size();
            }
        };
    }

    private static String member(FieldTest test) {
        return "\"" + String.join("\":{\"", test.path()) + "\":[" + patterns(test) + "]"
                + "}".repeat(test.path().size() - 1);
    }

    private static String patterns(FieldTest test) {
        if (test.prefix() != null) {
            return "{\"prefix\":\"" + test.prefix() + "\"}";
        }
        if (test.not() != null) {
            return "{\"anything-but\":" + Printer.print(Value.Num.of(test.not())) + "}";
        }
        if (!test.anyOf().isEmpty()) {
            return test.anyOf().stream()
                    .map(value -> value instanceof Value.Text text ? '"' + text.value() + '"' : Printer.print(value))
                    .collect(joining(","));
        }
        return Stream.of(bound(">", test.low()), bound("<", test.high()))
                .filter(Objects::nonNull)
                .collect(joining(",", "{\"numeric\":[", "]}"));
    }

    private static @Nullable String bound(String relation, Predicate.@Nullable Bound bound) {
        return bound == null
                ? null
                : "\"" + relation + (bound.inclusive() ? "=" : "") + "\"," + Printer.print(bound.value());
    }
}
