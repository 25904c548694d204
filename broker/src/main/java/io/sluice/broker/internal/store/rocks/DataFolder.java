package io.sluice.broker.internal.store.rocks;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.sluice.broker.internal.runtime.Folders;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A data folder that this broker has to itself: the file {@code FORMAT}, the file {@code LOCK}, and RocksDB in {@code db}. */
final class DataFolder implements Closeable {
    /** The format of a folder that has no file {@code FORMAT} yet. Nothing is stored before it has one. */
    static final int NO_FORMAT = 0;

    static final int FORMAT = 2;

    /** What the file {@code FORMAT} says until a restore has finished. */
    private static final String RESTORING = "restoring\n";

    private static final Pattern FORMAT_LINE = Pattern.compile("sluice ([1-9][0-9]{0,8})\\s*");

    /** Closing any channel on a file drops the process's lock on it, so a second broker here must not get that far. */
    private static final Set<Path> OPEN_IN_THIS_PROCESS = ConcurrentHashMap.newKeySet();

    private final Path path;
    private final FileChannel lock;
    private final FolderAlias alias;

    private DataFolder(Path path, FileChannel lock, FolderAlias alias) {
        this.path = path;
        this.lock = lock;
        this.alias = alias;
    }

    static boolean holdsData(Path path) throws IOException {
        requireFolder(path);
        return Files.exists(path.resolve("FORMAT")) || Files.exists(path.resolve("db"));
    }

    /** Creates the folder if need be, and locks it. */
    static DataFolder take(Path given) throws IOException {
        requireFolder(given);
        Path path = (Files.isDirectory(given) ? given : Files.createDirectories(given)).toRealPath();
        // A folder of a newer format is refused before it gets so much as a lock file.
        formatOf(path);
        return lock(path);
    }

    static boolean isBeingRestored(Path path) throws IOException {
        Path format = path.resolve("FORMAT");
        return Files.isRegularFile(format)
                && Files.readString(format, ISO_8859_1).equals(RESTORING);
    }

    /** Whatever the folder holds. It is given by its real path. */
    static DataFolder lock(Path path) throws IOException {
        if (!OPEN_IN_THIS_PROCESS.add(path)) {
            throw inUse();
        }
        FileChannel lock = null;
        try {
            lock = FileChannel.open(path.resolve("LOCK"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
            if (lock.tryLock() == null) {
                throw inUse();
            }
            return new DataFolder(path, lock, FolderAlias.of(path));
        } catch (IOException | RuntimeException e) {
            try (FileChannel opened = lock) {
                throw e;
            } finally {
                OPEN_IN_THIS_PROCESS.remove(path);
            }
        }
    }

    Path database() {
        return alias.path().resolve("db");
    }

    Path checkpoints() {
        return alias.path().resolve("checkpoints");
    }

    int format() throws IOException {
        return formatOf(path);
    }

    /** Durably declares that the folder has the present format. */
    void writeFormat() throws IOException {
        writeFormat("sluice " + FORMAT + "\n");
    }

    /** Durably keeps brokers out, until {@link #writeFormat()}. */
    void markAsRestoring() throws IOException {
        writeFormat(RESTORING);
    }

    private void writeFormat(String line) throws IOException {
        Path draft = Files.writeString(path.resolve("FORMAT.new"), line);
        try (FileChannel channel = FileChannel.open(draft, StandardOpenOption.WRITE)) {
            channel.force(true);
        }
        Files.move(draft, path.resolve("FORMAT"), StandardCopyOption.ATOMIC_MOVE);
        Folders.sync(path);
        Folders.sync(path.resolve(".."));
    }

    @Override
    public void close() throws IOException {
        try (lock) {
            alias.close();
        } finally {
            OPEN_IN_THIS_PROCESS.remove(path);
        }
    }

    private static int formatOf(Path folder) throws IOException {
        if (!Files.exists(folder.resolve("FORMAT"))) {
            return NO_FORMAT;
        }
        if (isBeingRestored(folder)) {
            throw new IOException("a restore into it has not finished; if none is running, run sluice restore again");
        }
        Matcher line = FORMAT_LINE.matcher(Files.readString(folder.resolve("FORMAT"), ISO_8859_1));
        if (!line.matches()) {
            throw new DamageException("its file FORMAT names no format of Sluice's");
        }
        int format = Integer.parseInt(line.group(1));
        if (format > FORMAT) {
            throw new IOException(
                    "it has format " + format + ", and this release reads formats 1 and 2; use a newer Sluice");
        }
        return format;
    }

    private static void requireFolder(Path path) throws IOException {
        if (Files.exists(path) && !Files.isDirectory(path)) {
            throw new IOException("it is not a folder");
        }
    }

    private static IOException inUse() {
        return new IOException("another broker is using it; stop that one, or choose another folder with --data");
    }
}
