package io.sluice.broker.internal.backup;

/** Follows a backup or a restore, on the thread that runs it. */
public interface ProgressListener {
    ProgressListener NONE = (doneBytes, totalBytes) -> {};

    void onProgress(long doneBytes, long totalBytes);
}
