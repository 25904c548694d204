package io.sluice.cli.internal.io;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import me.tongfei.progressbar.DelegatingProgressBarConsumer;
import me.tongfei.progressbar.ProgressBar;
import me.tongfei.progressbar.ProgressBarBuilder;
import me.tongfei.progressbar.ProgressBarStyle;
import org.jspecify.annotations.Nullable;

/** A progress bar. It appears only on a terminal, and only once the work has taken a second. */
public final class Progress implements AutoCloseable {
    private static final long DELAY_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final int WIDTH = 78;

    private final String task;
    private final long total;
    private final boolean enabled;
    private final long start = System.nanoTime();
    private long done;
    private @Nullable ProgressBar bar;

    /** For the bytes of files. With {@code printsMeanwhile} there is no bar if results go to the terminal too. */
    public Progress(String task, List<Path> files, boolean printsMeanwhile) {
        this(
                task,
                printsMeanwhile && Stdout.isTerminal()
                        ? 0
                        : files.stream()
                                .mapToLong(file -> file.toFile().length())
                                .sum());
    }

    /** For any amount of work; there is no bar for none. */
    public Progress(String task, long total) {
        this.task = task;
        this.total = total;
        this.enabled = total > 0 && Boolean.getBoolean("sluice.stderr.terminal");
    }

    public void advance(int amount) {
        done += amount;
        if (enabled && bar == null && System.nanoTime() - start > DELAY_NANOS) {
            bar = new ProgressBarBuilder()
                    .setTaskName(task)
                    .setInitialMax(total)
                    .setUnit("k", 1000)
                    .setStyle(ProgressBarStyle.ASCII)
                    .setUpdateIntervalMillis(200)
                    .startsFrom(done, Duration.ofNanos(System.nanoTime() - start))
                    .setConsumer(new DelegatingProgressBarConsumer(Stderr::progress, WIDTH))
                    .build();
        }
        if (bar != null) {
            bar.stepTo(done);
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
