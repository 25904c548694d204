package io.sluice.cli;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.sluice.cli.internal.io.Failure;
import io.sluice.cli.internal.io.Stderr;
import io.sluice.cli.internal.query.HistoryFeed;
import io.sluice.cli.internal.query.Query;
import io.sluice.client.ConnectionListener;
import io.sluice.client.SluiceClient;
import io.sluice.client.SluiceException;
import io.sluice.client.SubscribeOptions;
import io.sluice.client.Subscription;
import io.sluice.client.internal.Wire;
import io.sluice.core.FilterSyntaxException;
import io.sluice.core.internal.syntax.FieldPath;
import io.sluice.core.internal.syntax.TopicPattern;
import io.sluice.rules.internal.syntax.Statement;
import io.sluice.rules.internal.syntax.StatementParser;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "query",
        description = {
            "Runs a statement over files, with no broker, or over a broker's history.",
            "Prints each row as a line of JSON. The same statement can then be a live rule."
        },
        footer = {
            "",
            "Examples:",
            "  sluice query \"SELECT origin, AVG(delay) AS mean GROUP BY origin\" flights.csv",
            "  sluice query \"SELECT * TIME BY at GROUP BY id SILENT FOR 1 HOUR\" pings.jsonl",
            "  sluice query --from 7d \"SELECT COUNT(*) FROM 'orders/#' WINDOW TUMBLING 1 DAY\""
        })
final class QueryCommand implements Callable<Integer> {
    private static final int MAX_THREADS = 1024;

    @Parameters(index = "0", paramLabel = "STATEMENT", description = "SELECT …, as for a rule.")
    private String text = "";

    @Parameters(index = "1..*", paramLabel = "FILE", description = InputOptions.FILES)
    private List<Path> paths = new ArrayList<>();

    @Option(
            names = "--from",
            paramLabel = "START",
            description = "Read the broker's history from earliest, an offset, a time, or an age like 7d.")
    private @Nullable String from;

    @Option(
            names = "--until",
            paramLabel = "END",
            description = "Up to now (the default), an offset, a time or an age.")
    private @Nullable String until;

    @Option(
            names = "--topic",
            paramLabel = "TOPIC",
            description = "What $topic is for a file's records. Default: FROM's, if that has no wildcard.")
    private @Nullable String topic;

    @Option(
            names = "--filters",
            paramLabel = "FILE",
            description = "Over files: the filters that stand for the set of USING SET.")
    private @Nullable Path filtersFile;

    @Option(names = "--show-topic", description = "Start each line with what INTO gives, and a tab.")
    private boolean showsTopics;

    @Option(
            names = "--threads",
            paramLabel = "N",
            description = "Threads that read and test WHERE. Default: all cores.")
    private int threads = Runtime.getRuntime().availableProcessors();

    @Option(names = "--stats", description = "End standard error with one line of figures, as JSON.")
    private boolean stats;

    @Mixin
    private InputOptions input = new InputOptions();

    @Mixin
    private ServerOption server = new ServerOption();

    /** Throws {@link Failure} for a statement that cannot be right. {@code check} may refuse it too. */
    static Statement parse(String text, Consumer<Statement> check) {
        try {
            Statement statement = StatementParser.parse(text);
            check.accept(statement);
            return statement;
        } catch (FilterSyntaxException e) {
            throw new Failure(Failure.WRONG_CALL, "bad statement, " + e.getMessage());
        }
    }

    @Override
    public Integer call() throws IOException {
        boolean readsHistory = from != null || until != null || server.isGiven();
        if (readsHistory && (!paths.isEmpty() || topic != null || filtersFile != null)) {
            throw new Failure(
                    Failure.WRONG_CALL,
                    "--server, --from and --until read a broker's history, and go with none of FILE, --topic and --filters");
        } else if (threads < 1 || threads > MAX_THREADS) {
            throw new Failure(Failure.WRONG_CALL, "--threads is from 1 to " + MAX_THREADS + ", not " + threads);
        }
        Statement statement = parse(text, readsHistory ? any -> {} : Statement::checkOwnTime);
        statement.warnings().forEach(Stderr::warning);
        long start = System.nanoTime();
        try (Query query = new Query(statement, readsHistory, threads, showsTopics)) {
            boolean isWhole = readsHistory ? overHistory(statement, query) : overFiles(statement, query);
            if (stats) {
                Stderr.line(String.format(
                        Locale.ROOT,
                        "{\"events\":%d,\"rows\":%d,\"seconds\":%.6f}",
                        query.events(),
                        query.rows(),
                        (System.nanoTime() - start) / 1e9));
            }
            return isWhole ? 0 : Failure.FAILED;
        }
    }

    private boolean overFiles(Statement statement, Query query) {
        if ((statement.source().set() == null) != (filtersFile == null)) {
            throw new Failure(
                    Failure.WRONG_CALL,
                    filtersFile == null
                            ? "a set is stored in a broker; over files, give its filters with --filters FILE"
                            : "--filters goes with a statement that has USING SET");
        }
        FileFeed feed = new FileFeed(query, statement, input.records(paths, false, threads), topicOfRecords(statement));
        if (filtersFile == null) {
            return feed.run();
        }
        VectorModule.load();
        return feed.run(filtersFile, input.filterRows(), threads);
    }

    /** A file's records have no topic of their own, and all count as being within FROM. */
    private String topicOfRecords(Statement statement) {
        String pattern = statement.source().topicPattern();
        if (topic != null && !TopicPattern.parse(pattern).matches(EnvelopeOptions.checked(topic))) {
            throw new Failure(Failure.WRONG_CALL, "--topic " + topic + " is not within FROM '" + pattern + "'");
        } else if (topic != null || !pattern.matches("(?s).*[+#].*")) {
            return topic != null ? topic : pattern;
        }
        Set<FieldPath> named = new HashSet<>();
        statement.expectations().forEach(expr -> expr.forEachPath(named::add));
        if (named.contains(FieldPath.TOPIC)) {
            Stderr.warning("$topic is '" + EnvelopeOptions.DEFAULT_TOPIC + "' for every record; --topic gives another");
        }
        return EnvelopeOptions.DEFAULT_TOPIC;
    }

    private boolean overHistory(Statement statement, Query query) throws IOException {
        Statement.Source source = statement.source();
        SubscribeOptions replay = Failure.checking(() ->
                        DeliveryOptions.replay(requireNonNullElse(from, "earliest"), requireNonNullElse(until, "now")))
                .times();
        HistoryFeed feed = new HistoryFeed(query);
        CompletableFuture<Void> failed = new CompletableFuture<>();
        AtomicBoolean hasGap = new AtomicBoolean();
        ConnectionListener listener = new ConnectionListener() {
            @Override
            public void onDisconnected(SluiceException cause) {
                failed.completeExceptionally(
                        new Failure(Failure.FAILED, "the history was not read to its end: " + cause.getMessage()));
            }

            @Override
            public void onHistoryExpired() {
                hasGap.set(true);
                Stderr.line("part of the history had expired, and was skipped");
            }

            @Override
            public void onError(Throwable error) {
                failed.completeExceptionally(error);
            }
        };
        try (SluiceClient client = server.client().listener(listener).connect()) {
            Subscription subscription = client.subscribe(
                    source.topicPattern(),
                    statement.filter(),
                    source.set() == null ? replay : Failure.checking(() -> replay.set(requireNonNull(source.set()))),
                    message -> {
                        if (statement.takesRows() || !message.headers().containsKey(Wire.RULE_HEADER)) {
                            feed.add(message);
                        }
                    });
            CompletableFuture.anyOf(subscription.completion(), failed).join();
        }
        feed.flush();
        return query.finish() && !hasGap.get();
    }
}
