package io.sluice.mpi.internal.engine;

import io.sluice.mpi.RankException;
import io.sluice.mpi.Ranks;
import io.sluice.mpi.internal.owner.Launch;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/** The options of the {@code mpi} engine, checked. */
record Settings(int ranks, Layout layout, String rankEngine, Ranks launch, int defaultThreads) {
    enum Layout {
        /** Each filter is on one rank, and each event goes to all. */
        DIVIDED,
        /** Each filter is on all ranks, and each event goes to one. */
        REPLICATED
    }

    static final Set<String> NAMES =
            Set.of("ranks", "layout", "rank-engine", "hostfile", "mpirun-option", "rank-java-option", "rank-timeout");

    private static final int MAX_RANKS = 1024;

    static Settings of(Map<String, List<String>> options) {
        int ranks = ranks(last(options, "ranks", "2"));
        String layout = oneOf(options, "layout", "divided", "replicated");
        Path hostFile = options.containsKey("hostfile") ? Path.of(last(options, "hostfile", "")) : null;
        Ranks launch = (hostFile == null ? Ranks.onThisHost() : Ranks.onHosts(hostFile))
                .withMpirunOptions(options.getOrDefault("mpirun-option", List.of()).stream()
                        .flatMap(Pattern.compile("\\s+")::splitAsStream)
                        .filter(word -> !word.isEmpty())
                        .toList())
                .withJavaOptions(options.getOrDefault("rank-java-option", List.of()));
        if (options.containsKey("rank-timeout")) {
            launch = launch.withTimeout(seconds(last(options, "rank-timeout", "")));
        }
        try {
            return new Settings(
                    ranks,
                    Layout.valueOf(layout.toUpperCase(Locale.ROOT)),
                    oneOf(options, "rank-engine", "clustering", "counting"),
                    launch,
                    Math.max(1, Runtime.getRuntime().availableProcessors() / Launch.ranksPerHost(ranks, hostFile)));
        } catch (RankException e) {
            throw new IllegalArgumentException(e.getMessage(), e);
        } catch (IOException e) {
            throw new IllegalArgumentException(
                    "cannot read the host file " + hostFile
                            + (e instanceof NoSuchFileException ? ": no such file" : ": " + e.getMessage()),
                    e);
        }
    }

    private static String last(Map<String, List<String>> options, String name, String otherwise) {
        List<String> values = options.getOrDefault(name, List.of());
        return values.isEmpty() ? otherwise : values.get(values.size() - 1);
    }

    private static String oneOf(Map<String, List<String>> options, String name, String usual, String other) {
        String value = last(options, name, usual);
        if (!value.equals(usual) && !value.equals(other)) {
            throw new IllegalArgumentException("--" + name + " is " + usual + " or " + other + ", not '" + value + "'");
        }
        return value;
    }

    private static int ranks(String text) {
        if (!text.matches("[1-9][0-9]{0,3}") || Integer.parseInt(text) > MAX_RANKS) {
            throw new IllegalArgumentException("--ranks is from 1 to " + MAX_RANKS + ", not " + text);
        }
        return Integer.parseInt(text);
    }

    private static Duration seconds(String text) {
        if (!text.matches("[0-9]{1,9}(\\.[0-9]+)?")) {
            throw new IllegalArgumentException("--rank-timeout is a number of seconds, not '" + text + "'");
        }
        return Duration.ofMillis(Math.round(Double.parseDouble(text) * 1000));
    }
}
