package io.sluice.rules;

import io.sluice.core.FilterSyntaxException;
import io.sluice.rules.internal.syntax.Statement;
import io.sluice.rules.internal.syntax.StatementParser;
import java.time.InstantSource;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * A statement that turns events into rows. It is immutable, and may be started any number of times.
 *
 * <pre>{@code
 * Rule rule = Rule.parse("SELECT user, COUNT(*) AS n TIME BY at GROUP BY user WINDOW TUMBLING 1 MINUTE");
 * RuleRunner runner = rule.start(InstantSource.system(), row -> System.out.println(row.json()));
 * runner.accept(Event.json("{\"user\":\"ann\",\"at\":\"2026-07-01T10:00:05Z\"}"));
 * runner.finish();
 * }</pre>
 */
public final class Rule {
    private final Statement statement;

    private Rule(Statement statement) {
        this.statement = statement;
    }

    /** Throws {@link FilterSyntaxException}, with the place and the likely fix, for a statement that cannot be right. */
    public static Rule parse(String statement) {
        return new Rule(StatementParser.parse(statement));
    }

    /** The pattern of FROM, or {@code #}. */
    public String topicPattern() {
        return statement.source().topicPattern();
    }

    /** The name after USING SET. The caller matches events against that set. */
    public Optional<String> set() {
        return Optional.ofNullable(statement.source().set());
    }

    /** A filter that every event passes which the rule takes, for a caller that indexes many rules. It is empty for all events. */
    public String filter() {
        return statement.filter();
    }

    /** Runs with its state in memory, where that may take half of the heap. */
    public RuleRunner start(InstantSource clock, Consumer<Row> rows) {
        return new RuleRunner(statement, clock, null, Runtime.getRuntime().maxMemory() / 2, rows);
    }

    /** Runs with its state in a store, and goes on from what the same statement has flushed there. */
    public RuleRunner start(InstantSource clock, StateStore store, Consumer<Row> rows) {
        return new RuleRunner(statement, clock, store, Long.MAX_VALUE, rows);
    }

    /** The statement as it was written. */
    @Override
    public String toString() {
        return statement.text();
    }
}
