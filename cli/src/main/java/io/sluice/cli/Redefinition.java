package io.sluice.cli;

import io.sluice.cli.internal.io.Failure;
import io.sluice.cli.internal.report.AdminClient;
import io.sluice.cli.internal.report.Answer;
import java.util.Optional;

/** {@code sub --name} gives its durable subscription a new pattern and filter, which somebody who only looks does not expect. */
final class Redefinition {
    private Redefinition() {}

    /**
     * The warning to give after such a subscribe. Empty if nothing changes, or if the broker will not say what it has.
     *
     * @param set empty for none
     */
    static Optional<String> warning(AdminClient broker, String name, String topic, String filter, String set) {
        Answer queue;
        try {
            queue = Answer.parse(broker.ask("/queues/" + AdminClient.encode(name)));
        } catch (Failure unknown) {
            return Optional.empty();
        }
        String before = describe(
                queue.get("topic").text(),
                queue.get("where").text(),
                queue.get("set").text());
        String after = describe(topic, filter, set);
        return before.equals(after)
                ? Optional.empty()
                : Optional.of("changed the durable subscription '" + name + "' from " + before + " to " + after
                        + "; --queue in place of --name reads it without changing it");
    }

    private static String describe(String topic, String filter, String set) {
        return topic + " with "
                + (!set.isEmpty()
                        ? "the set '" + set + "'"
                        : filter.isBlank() ? "no filter" : "the filter (" + filter.strip() + ")");
    }
}
