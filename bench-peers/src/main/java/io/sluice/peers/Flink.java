package io.sluice.peers;

import io.sluice.bench.internal.ChildProcess;
import io.sluice.bench.internal.PeerProcessor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.stream.Stream;

/** Flink SQL on its MiniCluster, in a process of its own. */
public abstract class Flink implements PeerProcessor {
    private final String mode;

    private Flink(String mode) {
        this.mode = mode;
    }

    /** The mode that a live job has. */
    public static final class Streaming extends Flink {
        public Streaming() {
            super("streaming");
        }
    }

    /** The mode that Flink's manual advises for input that ends. */
    public static final class Batch extends Flink {
        public Batch() {
            super("batch");
        }
    }

    @Override
    public String name() {
        return "Flink, " + mode;
    }

    @Override
    public Counted count(Path events, Duration window, int threads, Path scratch) throws IOException {
        Path rows = scratch.resolve("rows");
        double seconds;
        try (ChildProcess job = new ChildProcess(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "--add-opens=java.base/java.lang=ALL-UNNAMED",
                "--add-opens=java.base/java.util=ALL-UNNAMED",
                "-Djava.io.tmpdir=" + scratch.toAbsolutePath(),
                "-cp",
                System.getProperty("java.class.path"),
                FlinkJob.class.getName(),
                mode,
                Integer.toString(threads),
                Long.toString(window.toSeconds()),
                events.toUri().toString(),
                rows.toUri().toString()))) {
            seconds = Double.parseDouble(job.awaitLine(FlinkJob.DONE));
        }
        LongSummaryStatistics counts = new LongSummaryStatistics();
        try (Stream<Path> files = Files.list(rows)) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                Files.readAllLines(file)
                        .forEach(row -> counts.accept(Long.parseLong(row.replaceFirst(".*:(\\d+)}", "$1"))));
            }
        }
        return new Counted(counts.getCount(), counts.getSum(), seconds);
    }
}
