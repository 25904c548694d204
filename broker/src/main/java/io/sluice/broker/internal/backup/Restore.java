package io.sluice.broker.internal.backup;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import io.sluice.broker.internal.runtime.PrivateFiles;
import io.sluice.broker.internal.store.RestoredStore;
import io.sluice.broker.internal.store.rocks.RestoreTarget;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Path;

/** Reads a backup, and refuses one that is partial or damaged with the cause and the file. */
public final class Restore {
    private interface FileStep {
        void run(BackupFile file) throws IOException;
    }

    private Restore() {}

    /** Reads every file, and writes nothing. */
    public static Manifest check(Path backup, ProgressListener progress) throws IOException {
        try (BackupFolder folder = BackupFolder.forReading(backup)) {
            Manifest manifest = wholeManifest(folder);
            forEachFile(manifest, progress, file -> copy(folder, file, OutputStream.nullOutputStream()));
            return manifest;
        }
    }

    /** Makes a data folder out of {@code data}, which must be new or empty. If it throws, that is as it was. */
    public static Manifest restore(Path backup, Path data, ProgressListener progress) throws IOException {
        try (BackupFolder folder = BackupFolder.forReading(backup)) {
            Manifest manifest = wholeManifest(folder);
            try (RestoreTarget target = RestoreTarget.take(data)) {
                forEachFile(manifest, progress, file -> {
                    try (FileChannel copy = PrivateFiles.open(target.pathOf(file.name()), CREATE_NEW, WRITE)) {
                        copy(folder, file, Channels.newOutputStream(copy));
                        copy.force(true);
                    }
                });
                // Epochs are times, so no run before the backup had a later one.
                long lastEpoch = Math.max(manifest.epoch(), manifest.time().toEpochMilli());
                target.finish(store -> RestoredStore.prepare(store, lastEpoch));
            }
            return manifest;
        }
    }

    /** Finds what can be found without reading the files. */
    private static Manifest wholeManifest(BackupFolder folder) throws IOException {
        Manifest manifest = folder.manifest();
        if (manifest == null) {
            throw new IOException("the folder holds no finished backup: " + Manifest.NAME + " is missing");
        }
        for (BackupFile file : manifest.files()) {
            folder.checkPresent(file);
        }
        return manifest;
    }

    private static void forEachFile(Manifest manifest, ProgressListener progress, FileStep step) throws IOException {
        long totalBytes = manifest.bytes();
        long doneBytes = 0;
        for (BackupFile file : manifest.files()) {
            step.run(file);
            doneBytes += file.bytes();
            progress.onProgress(doneBytes, totalBytes);
        }
    }

    private static void copy(BackupFolder folder, BackupFile file, OutputStream to) throws IOException {
        if (!folder.copy(file.sha256(), to)) {
            throw BackupFolder.damage(file, "does not match its checksum");
        }
    }
}
