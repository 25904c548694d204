package io.sluice.rules.internal.run;

import io.sluice.core.internal.eval.Budget;
import io.sluice.core.internal.eval.Evaluator;
import io.sluice.core.internal.eval.OverLimitException;
import io.sluice.core.internal.plan.Plan;
import io.sluice.core.internal.read.FieldColumns;
import io.sluice.core.internal.read.Schema;
import io.sluice.core.internal.store.EventView;
import io.sluice.core.internal.store.FilterStore;
import io.sluice.core.internal.syntax.Expr;
import io.sluice.core.internal.syntax.FieldPath;
import io.sluice.rules.internal.syntax.Statement;
import io.sluice.rules.internal.syntax.Variables;
import org.jspecify.annotations.Nullable;

/** Tests whether a rule takes an event. It checks the rows that an index would hold, so that long lists are looked up and not tried. */
final class Conditions {
    private static final int[][] NO_ROWS = {};

    private final Budget budget;

    /** Set for a WHERE that names {@code $match}, which is then evaluated for each match. */
    private final @Nullable Expr whereOfMatch;

    /** Null if WHERE need not be tested here. */
    private final int @Nullable [][] whereRows;

    private final int[][] followerRows;
    private final @Nullable EventView view;
    private boolean passesWhere = true;
    private boolean mayFollow;

    Conditions(Statement statement, boolean isFiltered, Schema schema, Budget budget) {
        this.budget = budget;
        Statement.Source source = statement.source();
        Expr follower = statement.mayFollow();
        whereOfMatch = Variables.occurIn(source.where()) ? source.where() : null;
        if (whereOfMatch != null) {
            whereOfMatch.forEachPath(path -> {
                if (path.root() != FieldPath.Root.VARIABLE) {
                    schema.acquire(path);
                }
            });
        }
        boolean testsWhere = whereOfMatch == null
                && !source.whereText().isEmpty()
                && !(isFiltered && follower == null && source.set() == null);
        FilterStore store = new FilterStore(schema);
        whereRows = testsWhere ? store.add(0, Plan.compile(source.where())) : null;
        followerRows = follower == null ? NO_ROWS : store.add(1, Plan.compile(follower));
        view = testsWhere || follower != null ? store.views(budget).get() : null;
    }

    /** Says whether the event may pass WHERE or be a follower. Throws {@link OverLimitException}. */
    boolean test(FieldColumns columns, int event) {
        if (view == null) {
            return true;
        }
        view.load(columns, event);
        passesWhere = whereRows == null || anyHolds(view, whereRows);
        mayFollow = anyHolds(view, followerRows);
        if (!budget.skippedEvents.isEmpty()) {
            budget.skippedEvents.clear();
            throw OverLimitException.ofSteps(budget.steps());
        }
        return passesWhere || mayFollow;
    }

    /** For the event that was tested last, and the match that the evaluator sees. */
    boolean passesWhere(Evaluator ofMatch) {
        return whereOfMatch == null ? passesWhere : ofMatch.matches(whereOfMatch);
    }

    boolean mayFollow() {
        return mayFollow;
    }

    private static boolean anyHolds(EventView view, int[][] rows) {
        for (int[] row : rows) {
            if (view.satisfies(row)) {
                return true;
            }
        }
        return false;
    }
}
