package io.sluice.rules.internal.run;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.sluice.core.internal.syntax.FieldPath;
import io.sluice.rules.internal.syntax.Clause;
import io.sluice.rules.internal.syntax.Statement;
import io.sluice.rules.internal.syntax.Variables;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The fields that an {@link Input} keeps, because they are looked at after its event has gone. */
final class Layout {
    final List<FieldPath> paths = new ArrayList<>();

    private final Map<FieldPath, Integer> places = new HashMap<>();

    Layout(Statement statement) {
        statement.outputs().forEach(output -> output.forEachPath(this::keep));
        if (statement.clause() instanceof Clause.Sequence sequence) {
            sequence.follower().forEachPath(this::keep);
        }
    }

    /** The place of a path among {@link #paths}, or that of {@code x} for {@code $first.x}. */
    int placeOf(FieldPath path) {
        return requireNonNull(places.get(path));
    }

    private void keep(FieldPath path) {
        FieldPath inEvent = requireNonNullElse(Variables.inFirstEvent(path), path);
        if (Variables.isOfEvent(inEvent)) {
            if (places.putIfAbsent(inEvent, paths.size()) == null) {
                paths.add(inEvent);
            }
            places.put(path, placeOf(inEvent));
        }
    }
}
