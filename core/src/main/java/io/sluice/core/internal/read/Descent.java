package io.sluice.core.internal.read;

import io.sluice.core.internal.syntax.FieldPath;
import io.sluice.core.internal.syntax.FieldPath.Step;
import io.sluice.core.internal.util.Meter;
import io.sluice.core.internal.value.LazyList;
import io.sluice.core.internal.value.Value;
import io.sluice.core.internal.value.Value.Array;
import java.util.List;
import java.util.function.Predicate;

/** Follows a path through objects and arrays. */
public final class Descent {
    private Descent() {}

    /** What the steps from {@code firstStep} on find in {@code start}. */
    public static Value follow(Value start, List<Step> steps, int firstStep, Meter meter) {
        Value value = start;
        for (int i = firstStep; i < steps.size(); i++) {
            if (value instanceof Array array && !(steps.get(i) instanceof FieldPath.Index)) {
                int step = i;
                return array.derive(test -> anyFound(array, steps, step, test, meter), true, meter);
            }
            value = child(value, steps.get(i), meter);
        }
        return value;
    }

    private static boolean anyFound(Value value, List<Step> steps, int step, Predicate<Value> test, Meter meter) {
        if (value == Value.MISSING) {
            return false;
        }
        if (step == steps.size()) {
            return test.test(value);
        }
        if (value instanceof Array array && !(steps.get(step) instanceof FieldPath.Index)) {
            int next = steps.get(step) instanceof FieldPath.Each ? step + 1 : step;
            return array.anyItem(item -> anyFound(item, steps, next, test, meter), meter);
        }
        return anyFound(child(value, steps.get(step), meter), steps, step + 1, test, meter);
    }

    private static Value child(Value value, Step step, Meter meter) {
        if (step instanceof FieldPath.Name name && value instanceof Value.Obj object) {
            meter.step(1 + name.name().length() / 64);
            return object.members().getOrDefault(name.name(), Value.MISSING);
        }
        meter.step(1);
        if (step instanceof FieldPath.Index index && value instanceof Array array) {
            if (array.items() instanceof LazyList lazy) {
                return lazy.find(index.index());
            }
            return index.index() < array.items().size() ? array.items().get(index.index()) : Value.MISSING;
        }
        return Value.MISSING;
    }
}
