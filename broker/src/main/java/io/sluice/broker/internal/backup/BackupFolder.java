package io.sluice.broker.internal.backup;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.sluice.broker.internal.runtime.Folders;
import io.sluice.broker.internal.runtime.PrivateFiles;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A locked folder with a manifest, and with files that are named by their SHA-256. No file is changed in place, so the
 * backup that the manifest describes stays whole while the next one is added. docs/data-format.md has the layout.
 */
final class BackupFolder implements Closeable {
    /** It is made first, so it also marks a folder whose first backup did not finish. */
    private static final String LOCK = "sluice-backup.lock";

    private static final String FILES = "files";

    /** Room for half a million tables. */
    private static final int MAX_MANIFEST_BYTES = 64 << 20;

    /** Writes a file's bytes to {@code out}, which leads to {@code draft}. If it throws, the file is not kept. */
    interface Content {
        void write(OutputStream out, Path draft) throws IOException;
    }

    private final Path path;
    private final @Nullable FileChannel lock;

    private BackupFolder(Path path, @Nullable FileChannel lock) {
        this.path = path;
        this.lock = lock;
    }

    /** Creates the folder if need be. Refuses one that is in use for something else. */
    static BackupFolder forWriting(Path path) throws IOException {
        PrivateFiles.createFolder(path);
        List<String> names = Folders.names(path);
        if (!names.isEmpty() && !names.contains(LOCK) && !names.contains(Manifest.NAME)) {
            throw new IOException(
                    "it holds no backup, but other things, such as " + names.get(0) + "; choose a new or empty folder");
        }
        return new BackupFolder(path, locked(PrivateFiles.open(path.resolve(LOCK), CREATE, WRITE), false));
    }

    /** Writes nothing, so the folder may be read-only. */
    static BackupFolder forReading(Path path) throws IOException {
        if (!Files.isDirectory(path)) {
            throw new IOException(Files.exists(path) ? "the backup is not a folder" : "there is no such folder");
        }
        boolean hasLock = Folders.names(path).contains(LOCK);
        return new BackupFolder(path, hasLock ? locked(FileChannel.open(path.resolve(LOCK), READ), true) : null);
    }

    /** Null until a backup has finished. */
    @Nullable
    Manifest manifest() throws IOException {
        if (Files.notExists(path.resolve(Manifest.NAME))) {
            return null;
        }
        try (InputStream in = Files.newInputStream(path.resolve(Manifest.NAME))) {
            return Manifest.parse(in.readNBytes(MAX_MANIFEST_BYTES));
        }
    }

    /** The digests that name the files, whether or not the manifest has them. */
    List<String> digests() throws IOException {
        return Files.notExists(path.resolve(FILES))
                ? List.of()
                : Folders.names(path.resolve(FILES)).stream()
                        .filter(Sha256::isDigest)
                        .toList();
    }

    /** Whether the file has the right size, and has not been written to since the manifest was. */
    boolean looksUnchanged(BackupFile file) throws IOException {
        Path stored = fileOf(file.sha256());
        return Files.size(stored) == file.bytes()
                && Files.getLastModifiedTime(stored).compareTo(Files.getLastModifiedTime(path.resolve(Manifest.NAME)))
                        < 0;
    }

    /** Returns whether what it copied has that digest. */
    boolean copy(String sha256, OutputStream to) throws IOException {
        try (InputStream in = Files.newInputStream(fileOf(sha256))) {
            return Sha256.copy(in, to).equals(sha256);
        }
    }

    /** Throws unless the file is there, with its size. */
    void checkPresent(BackupFile file) throws IOException {
        Path stored = fileOf(file.sha256());
        if (Files.notExists(stored)) {
            throw damage(file, "is missing");
        }
        if (Files.size(stored) != file.bytes()) {
            throw damage(file, "has " + Files.size(stored) + " bytes, and should have " + file.bytes());
        }
    }

    static IOException damage(BackupFile file, String cause) {
        return new IOException(
                "the backup is damaged: " + FILES + "/" + file.sha256() + ", which is " + file.name() + ", " + cause);
    }

    void add(String sha256, Content content) throws IOException {
        write(fileOf(sha256), content);
    }

    /** Durably makes this the folder's backup. All its files must have been added. */
    void commit(Manifest manifest) throws IOException {
        PrivateFiles.createFolder(path.resolve(FILES));
        Folders.sync(path.resolve(FILES));
        write(path.resolve(Manifest.NAME), (out, draft) -> out.write(manifest.toBytes()));
        Folders.sync(path);
    }

    void deleteAllBut(Set<String> kept) throws IOException {
        for (String sha256 : digests()) {
            if (!kept.contains(sha256)) {
                Files.delete(fileOf(sha256));
            }
        }
    }

    @Override
    public void close() throws IOException {
        if (lock != null) {
            lock.close();
        }
    }

    private Path fileOf(String sha256) {
        return path.resolve(FILES).resolve(sha256);
    }

    private void write(Path target, Content content) throws IOException {
        PrivateFiles.createFolder(path.resolve(FILES));
        Path draft = path.resolve(FILES).resolve("partial");
        Files.deleteIfExists(draft);
        try {
            try (FileChannel file = PrivateFiles.open(draft, CREATE_NEW, WRITE)) {
                content.write(Channels.newOutputStream(file), draft);
                file.force(true);
            }
            Files.move(draft, target, ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(draft);
        }
    }

    private static FileChannel locked(FileChannel file, boolean isShared) throws IOException {
        boolean isLocked = false;
        try {
            isLocked = file.tryLock(0, Long.MAX_VALUE, isShared) != null;
        } catch (OverlappingFileLockException e) {
            // The holder is in this process.
        } finally {
            if (!isLocked) {
                file.close();
            }
        }
        if (!isLocked) {
            throw new IOException("another backup or restore is using the backup's folder");
        }
        return file;
    }
}
