package io.sluice.cli;

import io.sluice.cli.internal.files.SecretFile;
import io.sluice.client.QueueDefinition;
import io.sluice.client.QueueDefinition.Setting;
import io.sluice.client.QueueDefinition.WhenFull;
import io.sluice.core.internal.plan.Plan;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Option;

/** A queue's definition, or the changes to one. A wrong call gets {@link IllegalArgumentException}. */
final class QueueOptions {
    static final class SettingNames implements Iterable<String> {
        @Override
        public Iterator<String> iterator() {
            return Stream.of(Setting.values()).map(QueueOptions::nameOf).iterator();
        }
    }

    static final class WhenFullNames implements Iterable<String> {
        @Override
        public Iterator<String> iterator() {
            return Stream.of(WhenFull.values()).map(QueueOptions::nameOf).iterator();
        }
    }

    @Option(
            names = "--topic",
            paramLabel = "PATTERN",
            description = "+ is any one level, and a final # any number. Default: #.")
    private @Nullable String topic;

    @Option(names = "--where", paramLabel = "FILTER", description = "Default: every event.")
    private @Nullable String where;

    @Option(
            names = "--set",
            paramLabel = "SET",
            description = "Take the events that match this filter set, each with its ids.")
    private @Nullable String set;

    @Option(names = "--exclusive", description = "One consumer at a time, as a durable subscription. Default: a group.")
    private boolean exclusive;

    @Option(
            names = "--from",
            paramLabel = "START",
            description = "Fill a new queue from the history: earliest, an offset, a time, or an age like 7d.")
    private @Nullable String from;

    @Option(
            names = "--max-backlog",
            paramLabel = "SIZE",
            converter = Quantities.Size.class,
            description = "The most that it holds. Default: the broker's.")
    private @Nullable Long maxBacklog;

    @Option(
            names = "--when-full",
            paramLabel = "ACTION",
            completionCandidates = WhenFullNames.class,
            description = "refuse the publisher (the default), or drop-oldest.")
    private @Nullable String whenFull;

    @Option(
            names = "--expire",
            paramLabel = "AGE",
            converter = Quantities.Seconds.class,
            description = "Drop events that have waited this long. Default: never.")
    private @Nullable Duration expire;

    @Option(
            names = "--ack-timeout",
            paramLabel = "TIME",
            converter = Quantities.Seconds.class,
            description = "How long a consumer may take over an event. Default: the broker's, for a group.")
    private @Nullable Duration ackTimeout;

    @Option(
            names = "--retry",
            paramLabel = "FIRST..LONGEST",
            description = "The pause after a failure, which doubles: such as 1s..10min.")
    private @Nullable String retry;

    @Option(
            names = "--max-tries",
            paramLabel = "N",
            description = "After this many failures an event is a dead letter.")
    private @Nullable Integer maxTries;

    @Option(
            names = "--post",
            paramLabel = "URL",
            description = "Deliver each event by HTTP. The broker needs --allow-post for the host.")
    private @Nullable String post;

    @Option(
            names = "--secret-file",
            paramLabel = "FILE",
            description = "Sign those posts with the secret on its first line.")
    private @Nullable Path secretFile;

    QueueDefinition definition() {
        if (secretFile != null && post == null) {
            throw new IllegalArgumentException("--secret-file goes with --post");
        }
        return addTo(QueueDefinition.empty());
    }

    QueueDefinition changes(List<String> resets) {
        QueueDefinition changes = QueueDefinition.empty();
        for (String setting : resets) {
            changes = changes.reset(named("--reset", Setting.values(), setting));
        }
        return addTo(changes);
    }

    private QueueDefinition addTo(QueueDefinition start) {
        if (where != null && set != null) {
            throw new IllegalArgumentException("give only one of --where and --set");
        }
        Plan unused = Plan.compile(topic == null ? "#" : topic, where == null ? "" : where);
        QueueDefinition queue = exclusive ? start.exclusive() : start;
        queue = with(queue, topic, QueueDefinition::topic);
        queue = with(queue, where, QueueDefinition::where);
        queue = with(queue, set, QueueDefinition::set);
        queue = with(
                queue,
                from,
                (it, text) ->
                        Moments.position("--from", "earliest", text, it::fromEarliest, it::fromOffset, it::fromTime));
        queue = with(queue, maxBacklog, QueueDefinition::maxBacklog);
        queue = with(queue, whenFull, (it, name) -> it.whenFull(named("--when-full", WhenFull.values(), name)));
        queue = with(queue, expire, QueueDefinition::expire);
        queue = with(queue, ackTimeout, QueueDefinition::ackTimeout);
        queue = with(queue, retry, QueueOptions::withRetry);
        queue = with(queue, maxTries, QueueDefinition::maxTries);
        queue = with(queue, post, (it, url) -> it.post(address(url)));
        return with(queue, secretFile, (it, file) -> it.secret(secretIn(file)));
    }

    private static <T> QueueDefinition with(
            QueueDefinition queue, @Nullable T given, BiFunction<QueueDefinition, T, QueueDefinition> setter) {
        return given == null ? queue : setter.apply(queue, given);
    }

    /** One time alone is a pause that does not grow. */
    private static QueueDefinition withRetry(QueueDefinition queue, String range) {
        String[] ends = range.split(" ?\\.\\. ?", 2);
        try {
            Quantities.Seconds time = new Quantities.Seconds();
            return queue.retry(time.convert(ends[0]), time.convert(ends[ends.length - 1]));
        } catch (CommandLine.TypeConversionException e) {
            throw new IllegalArgumentException(
                    "--retry is the first pause and the longest, like 1s..10min; not '" + range + "'", e);
        }
    }

    /** The message leaves the address out, since it may hold a token. */
    private static URI address(String url) {
        try {
            return new URI(url);
        } catch (URISyntaxException e) {
            throw new IllegalArgumentException("--post is not a URL: " + e.getReason(), e);
        }
    }

    private static String secretIn(Path file) {
        String secret = SecretFile.read(file);
        if (secret.isBlank()) {
            throw new IllegalArgumentException("the first line of " + file + " is empty, and should be the secret");
        }
        return secret;
    }

    private static <E extends Enum<E>> E named(String option, E[] choices, String name) {
        return Stream.of(choices)
                .filter(choice -> nameOf(choice).equalsIgnoreCase(name))
                .findAny()
                .orElseThrow(() -> new IllegalArgumentException(option + " is one of "
                        + Stream.of(choices).map(QueueOptions::nameOf).collect(Collectors.joining(", ")) + "; not '"
                        + name + "'"));
    }

    private static String nameOf(Enum<?> choice) {
        return choice.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    boolean startsInHistory() {
        return from != null;
    }
}
