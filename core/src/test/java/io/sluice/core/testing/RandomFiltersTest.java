package io.sluice.core.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.core.internal.eval.Evaluator;
import io.sluice.core.internal.eval.EventScope;
import io.sluice.core.internal.syntax.Builtin;
import io.sluice.core.internal.syntax.Expr;
import io.sluice.core.internal.syntax.FieldPath;
import io.sluice.core.internal.syntax.Parser;
import io.sluice.core.internal.value.Value;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The differential tests say nothing of a form that random filters lack, or that is never true of a random event. */
class RandomFiltersTest {
    private final Map<Object, Integer> hits = new HashMap<>();

    @Test
    void everyFormOftenGivesAValueThatIsNotFalse() {
        for (int seed = 0; seed < 16; seed++) {
            Vocabulary words = Vocabulary.of(new Dice(seed));
            List<Evaluator> events = Stream.generate(new RandomEvents(words)::next)
                    .limit(20)
                    .map(event -> new Evaluator(new EventScope(event)))
                    .toList();
            Stream.generate(new RandomFilters(words)::next)
                    .limit(200)
                    .forEach(filter -> count(Parser.parse(filter), events));
        }
        // Neither the topic pattern nor an element can be written by itself, and only rules have variables.
        Stream<Object> forms = Stream.<Object>concat(
                        nodes(Expr.class),
                        Stream.concat(Stream.of(Builtin.values()), Stream.of(FieldPath.Root.values())))
                .filter(form -> !List.of(Expr.OnTopic.class, FieldPath.Root.ELEMENT, FieldPath.Root.VARIABLE)
                        .contains(form));
        assertThat(forms.filter(form -> hits.getOrDefault(form, 0) < 10)).isEmpty();
    }

    private static Stream<Class<?>> nodes(Class<?> type) {
        return type.isSealed()
                ? Stream.of(type.getPermittedSubclasses()).flatMap(RandomFiltersTest::nodes)
                : Stream.of(type);
    }

    private void count(Expr expr, List<Evaluator> events) {
        int count = (int) events.stream()
                .map(event -> event.value(expr))
                .filter(value -> !(value instanceof Value.Nothing) && !value.equals(Value.FALSE))
                .count();
        hits.merge(expr.getClass(), count, Integer::sum);
        if (expr instanceof Expr.Call call) {
            hits.merge(call.function(), count, Integer::sum);
        } else if (expr instanceof FieldPath path) {
            hits.merge(path.root(), count, Integer::sum);
        }
        expr.children().forEach(child -> count(child, events));
    }
}
