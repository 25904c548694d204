package io.sluice.cli;

import io.sluice.broker.internal.backup.ProgressListener;
import io.sluice.cli.internal.io.Failure;
import io.sluice.cli.internal.io.Progress;
import io.sluice.cli.internal.io.Stdout;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs the work of {@code backup} or {@code restore} with a progress bar, and prints how it ended. */
final class BackupTask implements ProgressListener, AutoCloseable {
    /** Returns the line to print. */
    interface Work {
        String run(ProgressListener progress) throws IOException;
    }

    private @Nullable Progress bar;
    private long shownBytes;

    private BackupTask() {}

    /** A failure reads "cannot ACTION FOLDERS: cause". */
    static int run(String action, String folders, Work work) {
        Stdout out = new Stdout();
        try (BackupTask task = new BackupTask()) {
            out.writeLines(List.of(work.run(task)));
        } catch (IOException e) {
            // Such an error has no text but the file's name.
            String file = e instanceof FileSystemException bare && bare.getReason() == null ? bare.getFile() : null;
            throw Failure.onFile(action, file == null || file.equals(folders) ? folders : folders + ": " + file, e);
        }
        out.flush();
        return 0;
    }

    @Override
    public void onProgress(long doneBytes, long totalBytes) {
        if (bar == null) {
            bar = new Progress("reading", totalBytes);
        }
        int step = (int) Math.min(Integer.MAX_VALUE, doneBytes - shownBytes);
        shownBytes += step;
        bar.advance(step);
    }

    @Override
    public void close() {
        if (bar != null) {
            bar.close();
        }
    }
}
