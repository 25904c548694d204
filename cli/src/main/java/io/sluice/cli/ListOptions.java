package io.sluice.cli;

import io.sluice.cli.internal.io.Failure;
import io.sluice.cli.internal.io.Stderr;
import io.sluice.cli.internal.io.Stdout;
import java.util.Iterator;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import picocli.CommandLine.Option;

/** How a listing is printed. */
final class ListOptions {
    private static final int ROWS_ON_TERMINAL = 100;

    @Option(
            names = "--limit",
            paramLabel = "N",
            description = "Stop after this many. Default: 100 on a terminal, and else all.")
    long limit = Stdout.isTerminal() ? ROWS_ON_TERMINAL : Long.MAX_VALUE;

    @Option(names = "--json", description = "Print a JSON object for each, one a line.")
    boolean json;

    <T> void print(Stream<T> items, Function<T, String> asJson, String heading, Function<T, String> asRow) {
        if (limit < 1) {
            throw new Failure(Failure.WRONG_CALL, "--limit is at least 1");
        }
        Stdout out = new Stdout();
        Iterator<T> rest = items.iterator();
        // A refusal comes with the first page, and must not follow a heading.
        boolean hasMore = rest.hasNext();
        out.writeLines(json ? List.of() : List.of(heading));
        try {
            for (long listed = 0; hasMore && listed < limit; listed++, hasMore = rest.hasNext()) {
                if (json) {
                    out.write(asJson.apply(rest.next())).write('\n');
                } else {
                    out.writeLines(List.of(asRow.apply(rest.next())));
                }
            }
        } finally {
            out.flush();
        }
        if (hasMore) {
            Stderr.line("There are more; raise --limit.");
        }
    }
}
