package io.sluice.broker.internal.simulation;

import java.util.HashSet;
import java.util.Set;
import java.util.function.Consumer;

/** What happened in a run: the kinds of thing that it reached and, on request, a line for each. */
final class Trace {
    private final Set<Enum<?>> reached = new HashSet<>();
    private final Consumer<String> lines;

    /** With null, no lines are made. */
    Trace(Consumer<String> lines) {
        this.lines = lines;
    }

    @SuppressWarnings("AnnotateFormatMethod") // Error Prone's annotations are not on the class path.
    void log(String format, Object... details) {
        if (lines != null) {
            lines.accept(format.formatted(details));
        }
    }

    /** Takes a {@link Fault} or a {@link Coverage}. */
    void reach(Enum<?> kind) {
        reached.add(kind);
        log("  (%s)", kind);
    }

    void reachIf(boolean hasHappened, Enum<?> kind) {
        if (hasHappened) {
            reach(kind);
        }
    }

    Set<Enum<?>> reached() {
        return reached;
    }
}
