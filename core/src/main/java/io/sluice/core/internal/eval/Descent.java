package io.sluice.core.internal.eval;

import io.sluice.core.internal.syntax.FieldPath;
import io.sluice.core.internal.syntax.FieldPath.Step;
import io.sluice.core.internal.value.Value;
import io.sluice.core.internal.value.Value.Array;
import java.util.ArrayList;
import java.util.List;

/** Follows a path through objects and arrays. */
public final class Descent {
    private Descent() {}

    /** What the steps from {@code firstStep} on find in {@code start}. */
    public static Value follow(Value start, List<Step> steps, int firstStep) {
        Value value = start;
        for (int i = firstStep; i < steps.size(); i++) {
            if (value instanceof Array && !(steps.get(i) instanceof FieldPath.Index)) {
                List<Value> found = new ArrayList<>();
                gather(value, steps, i, found);
                return new Array(found, true);
            }
            value = child(value, steps.get(i));
        }
        return value;
    }

    private static void gather(Value value, List<Step> steps, int step, List<Value> found) {
        if (value == Value.MISSING) {
            return;
        }
        if (step == steps.size()) {
            found.add(value);
        } else if (value instanceof Array array && !(steps.get(step) instanceof FieldPath.Index)) {
            int next = steps.get(step) instanceof FieldPath.Each ? step + 1 : step;
            for (Value item : array.items()) {
                gather(item, steps, next, found);
            }
        } else {
            gather(child(value, steps.get(step)), steps, step + 1, found);
        }
    }

    private static Value child(Value value, Step step) {
        if (step instanceof FieldPath.Name name && value instanceof Value.Obj object) {
            return object.members().getOrDefault(name.name(), Value.MISSING);
        }
        if (step instanceof FieldPath.Index index
                && value instanceof Array array
                && index.index() < array.items().size()) {
            return array.items().get(index.index());
        }
        return Value.MISSING;
    }
}
