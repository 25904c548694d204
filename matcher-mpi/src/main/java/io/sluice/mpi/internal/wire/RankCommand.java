package io.sluice.mpi.internal.wire;

import static java.util.stream.Collectors.joining;

import java.io.File;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/**
 * What a rank is told on its command line.
 *
 * @param spawnedAs the number of a worker that was added later; {@link #BY_RANK} for those that mpirun starts
 */
public record RankCommand(JobFolder folder, Duration timeout, String blueprint, int spawnedAs) {
    public static final int BY_RANK = -1;

    /** Heart-beats are this many to a timeout. */
    public static final int BEATS_PER_TIMEOUT = 10;

    private static final String MAIN_CLASS = "io.sluice.mpi.internal.rank.Rank";

    public static RankCommand parse(String[] arguments) {
        return new RankCommand(
                new JobFolder(Path.of(arguments[0])),
                Duration.ofMillis(Long.parseLong(arguments[1])),
                arguments[2],
                Integer.parseInt(arguments[3]));
    }

    public Duration heartbeat() {
        return timeout.dividedBy(BEATS_PER_TIMEOUT);
    }

    /** The whole command, with this JVM's program and class path. */
    public List<String> words(List<String> javaOptions) {
        List<String> words = new ArrayList<>();
        words.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        words.addAll(javaOptions);
        words.addAll(List.of(
                "-cp",
                Pattern.compile(File.pathSeparator)
                        .splitAsStream(System.getProperty("java.class.path"))
                        .map(entry -> Path.of(entry).toAbsolutePath().toString())
                        .collect(joining(File.pathSeparator)),
                MAIN_CLASS,
                folder.path().toString(),
                Long.toString(timeout.toMillis()),
                blueprint,
                Integer.toString(spawnedAs)));
        return words;
    }
}
