package io.sluice.cli.io;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import me.tongfei.progressbar.DelegatingProgressBarConsumer;
import me.tongfei.progressbar.ProgressBar;
import me.tongfei.progressbar.ProgressBarBuilder;
import me.tongfei.progressbar.ProgressBarStyle;
import org.jspecify.annotations.Nullable;

/** A bar for the bytes read from files. It appears only on a terminal, and only once the work has taken a second. */
public final class Progress implements AutoCloseable {
    private static final long DELAY_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final int WIDTH = 78;

    private final String task;
    private final long totalBytes;
    private final boolean enabled;
    private final long start = System.nanoTime();
    private long bytes;
    private @Nullable ProgressBar bar;

    /** With {@code printsMeanwhile} there is no bar if results go to the terminal too. */
    public Progress(String task, List<Path> files, boolean printsMeanwhile) {
        this.task = task;
        this.totalBytes =
                files.stream().mapToLong(file -> file.toFile().length()).sum();
        this.enabled = totalBytes > 0
                && Boolean.getBoolean("sluice.stderr.terminal")
                && !(printsMeanwhile && Boolean.getBoolean("sluice.stdout.terminal"));
    }

    void advance(int read) {
        bytes += read;
        if (enabled && bar == null && System.nanoTime() - start > DELAY_NANOS) {
            bar = new ProgressBarBuilder()
                    .setTaskName(task)
                    .setInitialMax(totalBytes)
                    .setUnit(" MB", 1_000_000)
                    .setStyle(ProgressBarStyle.ASCII)
                    .setUpdateIntervalMillis(200)
                    .startsFrom(bytes, Duration.ofNanos(System.nanoTime() - start))
                    .setConsumer(new DelegatingProgressBarConsumer(Stderr::progress, WIDTH))
                    .build();
        }
        if (bar != null) {
            bar.stepTo(bytes);
        }
    }

    @Override
    public void close() {
        if (bar != null) {
            bar.close();
            Stderr.clearProgress();
        }
    }
}
