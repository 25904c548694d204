package io.sluice.broker.internal.backup;

import static java.util.stream.Collectors.toSet;

import io.sluice.broker.internal.store.rocks.TableCheck;
import io.sluice.client.SluiceException;
import io.sluice.client.internal.HttpTransport;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One run that brings a backup's folder up to date. If it fails, the backup before it is still whole. */
public final class Backup {
    /**
     * A backup that is whole and on disk.
     *
     * @param fetchedBytes the size of the files that the folder did not have
     * @param warnings what went wrong once the backup was safe
     */
    public record Result(Manifest manifest, long fetchedBytes, List<String> warnings) {}

    private final BackupSource source;
    private final BackupFolder folder;
    private final ProgressListener progress;
    private long fetchedBytes;

    private Backup(BackupSource source, BackupFolder folder, ProgressListener progress) {
        this.source = source;
        this.folder = folder;
        this.progress = progress;
    }

    /** Throws {@link SluiceException} if the broker refuses, or is lost. */
    public static Result take(HttpTransport broker, Path folder, ProgressListener progress) throws IOException {
        return take(new HttpSource(broker), folder, progress);
    }

    static Result take(BackupSource source, Path path, ProgressListener progress) throws IOException {
        try (BackupFolder folder = BackupFolder.forWriting(path)) {
            return new Backup(source, folder, progress).run();
        }
    }

    private Result run() throws IOException {
        Manifest next;
        Manifest previous = previous();
        // This can take long, so it comes before there is a checkpoint that could expire.
        Set<String> held = soundFiles(previous == null ? List.of() : previous.files());
        try {
            next = source.open();
            if (previous != null) {
                makeWayFor(next, previous);
            }
            fetchMissing(next, held);
            folder.commit(next);
        } catch (IOException | RuntimeException e) {
            try {
                source.release(false);
            } catch (SluiceException second) {
                e.addSuppressed(second);
            }
            throw e;
        }
        return new Result(next, fetchedBytes, tidyUp(next));
    }

    /** Without files if there is none. Null if it is damaged, and a new backup then replaces it. */
    private @Nullable Manifest previous() throws IOException {
        try {
            Manifest previous = folder.manifest();
            return previous == null ? new Manifest(Instant.EPOCH, 0, 0, List.of()) : previous;
        } catch (Manifest.DamagedException e) {
            return null;
        }
    }

    /** Reads only the files that a failed run has left, or that somebody has touched. */
    private Set<String> soundFiles(List<BackupFile> previous) throws IOException {
        Set<String> unchecked = new HashSet<>(folder.digests());
        Set<String> sound = new HashSet<>();
        for (BackupFile file : previous) {
            if (unchecked.contains(file.sha256()) && folder.looksUnchanged(file)) {
                unchecked.remove(file.sha256());
                sound.add(file.sha256());
            }
        }
        for (String sha256 : unchecked) {
            if (folder.copy(sha256, OutputStream.nullOutputStream())) {
                sound.add(sha256);
            }
        }
        return sound;
    }

    private void makeWayFor(Manifest next, Manifest previous) throws IOException {
        // A broker that has lost its disk comes back empty, and that is when its backup is needed.
        if (next.storeId() != previous.storeId() && !previous.files().isEmpty()) {
            throw new IOException(
                    "the folder holds the backup of another store, such as this broker's before it lost its"
                            + " data; restore that, or choose another folder");
        }
        // Or the files of runs that failed on a full disk would keep it full.
        folder.deleteAllBut(digestsOf(Stream.concat(previous.files().stream(), next.files().stream())));
    }

    private void fetchMissing(Manifest next, Set<String> held) throws IOException {
        List<BackupFile> missing = new ArrayList<>();
        for (BackupFile file : next.files()) {
            if (held.add(file.sha256())) {
                missing.add(file);
            }
        }
        long totalBytes = missing.stream().mapToLong(BackupFile::bytes).sum();
        for (BackupFile file : missing) {
            folder.add(file.sha256(), (out, draft) -> {
                fetch(file, out, totalBytes);
                checkTable(file, draft);
            });
        }
    }

    private void fetch(BackupFile file, OutputStream out, long totalBytes) throws IOException {
        Sha256 sum = new Sha256();
        long offset = 0;
        while (offset < file.bytes()) {
            byte[] piece = source.read(file.name(), offset);
            if (piece.length == 0) {
                break;
            }
            sum.add(piece);
            out.write(piece);
            offset += piece.length;
            fetchedBytes += piece.length;
            progress.onProgress(fetchedBytes, totalBytes);
        }
        if (offset != file.bytes() || !sum.finish().equals(file.sha256())) {
            throw new IOException(file.name() + " did not arrive as the broker had listed it");
        }
    }

    /** A table that has rotted on the broker's disk has a digest too, and must not replace a sound backup. */
    private static void checkTable(BackupFile file, Path copy) throws IOException {
        String damage = BackupFile.isTable(file.name()) ? TableCheck.damageIn(copy) : null;
        if (damage != null) {
            throw new IOException(file.name() + " is damaged in the broker's data folder: " + damage);
        }
    }

    private List<String> tidyUp(Manifest committed) {
        List<String> warnings = new ArrayList<>();
        try {
            source.release(true);
        } catch (SluiceException e) {
            warnings.add("the backup is whole, but the broker could not be told so: " + e.getMessage());
        }
        try {
            folder.deleteAllBut(digestsOf(committed.files().stream()));
        } catch (IOException e) {
            warnings.add("the backup is whole, but an older file could not be deleted: " + e.getMessage());
        }
        return warnings;
    }

    private static Set<String> digestsOf(Stream<BackupFile> files) {
        return files.map(BackupFile::sha256).collect(toSet());
    }
}
