package io.sluice.cli;

import io.sluice.cli.internal.files.Format;
import io.sluice.cli.internal.files.Records;
import io.sluice.cli.internal.io.Stderr;
import io.sluice.core.internal.explain.ColumnCheck;
import io.sluice.core.internal.explain.FieldCheck;
import io.sluice.core.internal.explain.Finding;
import io.sluice.core.internal.read.Schema;
import io.sluice.core.internal.syntax.Expr;
import io.sluice.core.internal.syntax.FieldPath;
import java.util.List;

/** Holds what filters or a statement ask for against what the files have, and warns where the two do not fit. */
final class RecordChecks {
    private static final int MAX_WARNINGS = 20;

    private final FieldCheck fields = new FieldCheck();
    private volatile boolean namesBody;
    private volatile boolean namesFields;

    /** For any thread. */
    void expect(Expr expr) {
        fields.expect(expr);
        noteRoots(expr);
    }

    /** Call it after the last {@link #expect}, and before the files are read. */
    void prepare(Records files) {
        if (namesBody) {
            files.expectValues(namesFields);
        }
    }

    ColumnCheck over(Schema schema) {
        return fields.over(schema);
    }

    boolean namesBody() {
        return namesBody;
    }

    boolean namesColumnInDoubt(Records files) {
        return files.columnsInDoubt().stream().anyMatch(fields::expects);
    }

    /** Once the files have been read. */
    void warn(Records files, boolean hasResults) {
        // Lines of text with commas look like a CSV, and a line that is an array like a JSON file.
        if (namesBody && files.guessed(Format.CSV)) {
            Stderr.warning(
                    "the input was read as CSV, which --format csv confirms; --format text makes each line a $body");
        } else if (namesBody && !hasResults && files.guessed(Format.JSON)) {
            Stderr.warning(
                    "the input was read as JSON, where an array's elements are the records; --format text makes each line a $body");
        }
        List<Finding> findings = fields.findings("record", MAX_WARNINGS + 1);
        findings.stream()
                .limit(MAX_WARNINGS)
                .forEach(finding -> Stderr.warning(finding.message()
                        .replaceFirst("like 2026-07-01$", "$0, unless --dates gives the order of day and month")));
        if (findings.size() > MAX_WARNINGS) {
            Stderr.warning("there is more to say of other fields");
        }
    }

    private void noteRoots(Expr expr) {
        if (expr instanceof FieldPath path) {
            FieldPath.Root root = path.root();
            // Each flag is written once, so that the threads that load filters do not contend for it.
            if (!namesBody && (root == FieldPath.Root.WHOLE_BODY || root == FieldPath.Root.STRINGS)) {
                namesBody = true;
            } else if (!namesFields && (root == FieldPath.Root.BODY || root == FieldPath.Root.BODY_THEN_HEADERS)) {
                namesFields = true;
            }
        } else {
            expr.children().forEach(this::noteRoots);
        }
    }
}
