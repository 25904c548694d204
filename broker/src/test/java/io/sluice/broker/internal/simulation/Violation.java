package io.sluice.broker.internal.simulation;

/** The broker has broken a guarantee. */
final class Violation extends AssertionError {
    Violation(String message) {
        super(message);
    }

    /** Each {@code %s} in the message takes one of the details. */
    @SuppressWarnings("AnnotateFormatMethod") // Error Prone's annotations are not on the class path.
    static void require(boolean holds, String message, Object... details) {
        if (!holds) {
            throw new Violation(message.formatted(details));
        }
    }
}
