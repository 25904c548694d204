package io.sluice.core.internal.explain;

import static java.util.Objects.requireNonNull;

import io.sluice.core.internal.eval.Evaluator;
import io.sluice.core.internal.eval.EventScope;
import io.sluice.core.internal.read.Schema;
import io.sluice.core.internal.syntax.Expr;
import io.sluice.core.internal.syntax.FieldPath;
import io.sluice.core.internal.syntax.Printer;
import io.sluice.core.internal.value.Kinds;
import io.sluice.core.internal.value.Value;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;

/** Holds the fields that filters name against those that events have. Filters come first; then any threads show it events. */
public final class FieldCheck {
    /** Names are guessed from this many events. */
    private static final int MAX_EXAMPLES = 8;

    private final Map<FieldPath, FieldTally> tallies = new ConcurrentHashMap<>();
    private final List<EventScope> examples = new CopyOnWriteArrayList<>();
    private final AtomicLong shown = new AtomicLong();

    /** For any thread. */
    public void expect(Expr filter) {
        FieldUses.note(filter, path -> {
            FieldTally tally = tallies.get(path);
            return tally != null ? tally : tallies.computeIfAbsent(path, FieldTally::new);
        });
    }

    /** Whether a filter names this field at the top of the body. */
    public boolean expects(String name) {
        return tallies.keySet().stream().anyMatch(path -> path.steps().equals(List.of(new FieldPath.Name(name))));
    }

    /** Looks at one whole event. {@code place} goes into a sentence, as in "on orders/eu". */
    public void see(EventScope scope, String place) {
        long order = shown.getAndIncrement();
        addExample(() -> scope);
        for (FieldTally tally : tallies.values()) {
            Value found = scope.resolve(tally.path);
            if (!Hints.isNothing(found)) {
                tally.see(0, order);
            }
            for (Value value : found instanceof Value.Array array ? array.elements() : List.of(found)) {
                if (!(value instanceof Value.Nothing) && tally.see(Kind.allOf(value), order)) {
                    tally.show(value, order, place);
                }
                Optional.ofNullable(Kinds.text(value)).ifPresent(text -> tally.nearMisses.see(text, () -> place));
            }
        }
    }

    /** The fast way to look at many events. It forgets the fields that the schema does not read. */
    public ColumnCheck over(Schema schema) {
        tallies.keySet().removeIf(path -> schema.find(path) == null);
        return new ColumnCheck(schema, tallies.values(), this);
    }

    /** By field, and at most that many; none before it has seen an event. {@code noun} is what an event is called. */
    public List<Finding> findings(String noun, int most) {
        return examples.isEmpty()
                ? List.of()
                : tallies.values().stream()
                        .filter(tally -> tally.isAbsent() || tally.finding() != null)
                        .map(tally -> Map.entry(Printer.print(tally.path), tally))
                        .sorted(Map.Entry.comparingByKey())
                        .limit(most)
                        .map(named -> named.getValue().isAbsent()
                                ? absence(named.getValue().path, noun)
                                : requireNonNull(named.getValue().finding()))
                        .toList();
    }

    /** Says whether it wants more. */
    boolean addExample(Supplier<EventScope> event) {
        return examples.size() < MAX_EXAMPLES && examples.add(event.get());
    }

    private Finding absence(FieldPath path, String noun) {
        String name = Printer.print(path);
        String guess = examples.stream()
                .map(event -> new Hints(new Evaluator(event)).guessAt(path))
                .flatMap(Optional::stream)
                .findFirst()
                .map(text -> "; " + text)
                .orElse("");
        return new Finding(name, Finding.Problem.MISSING, name + " is in no " + noun + guess);
    }
}
