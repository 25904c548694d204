package io.sluice.broker.internal.store.rocks;

import io.sluice.broker.internal.runtime.Folders;
import io.sluice.broker.internal.runtime.PrivateFiles;
import io.sluice.broker.internal.store.KeyValueStore;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Set;

/**
 * A data folder that is being restored. It may be a mount point, so it cannot be built elsewhere and renamed. Instead its
 * file {@code FORMAT} keeps brokers out until the last step, even if the process is killed.
 */
public final class RestoreTarget implements Closeable {
    private static final String STAGE = "restoring";

    /** What a folder may have, and still hold nothing. */
    private static final Set<String> HARMLESS = Set.of("LOCK", "FORMAT.new");

    /** A change to the restored store, before any broker can see it. */
    public interface Amendment {
        void apply(KeyValueStore store) throws IOException;
    }

    private final Path path;
    private final DataFolder folder;
    private final boolean isNew;
    private final boolean wasUnfinished;
    private boolean isFinished;

    private RestoreTarget(Path path, DataFolder folder, boolean isNew, boolean wasUnfinished) {
        this.path = path;
        this.folder = folder;
        this.isNew = isNew;
        this.wasUnfinished = wasUnfinished;
    }

    /** The folder must be new, empty, or left by a restore that was killed. */
    public static RestoreTarget take(Path given) throws IOException {
        boolean isNew = !Files.exists(given);
        if (!isNew && !Files.isDirectory(given)) {
            throw new IOException("the data folder is not a folder");
        }
        PrivateFiles.createFolder(given);
        Path path = given.toRealPath();
        // Before the lock, so that a refused folder gets no lock file; and after it, when nobody else can write.
        requireUnused(path);
        DataFolder folder = DataFolder.lock(path);
        Closeable held = folder;
        try {
            requireUnused(path);
            RestoreTarget target = new RestoreTarget(path, folder, isNew, DataFolder.isBeingRestored(path));
            held = target;
            target.begin();
            return target;
        } catch (IOException | RuntimeException e) {
            try (Closeable undone = held) {
                throw e;
            }
        }
    }

    /** Where to write a file such as {@code FORMAT} or {@code db/000012.sst}. The caller syncs it. */
    public Path pathOf(String name) {
        return path.resolve(STAGE).resolve(name);
    }

    /** Opens the store as a broker would, or creates it if no file was written. Then hands the folder to brokers. */
    public void finish(Amendment amendment) throws IOException {
        try (RocksStore store = new RocksStore(path.resolve(STAGE))) {
            store.open();
            amendment.apply(store);
        }
        Folders.sync(pathOf("db"));
        Files.move(pathOf("db"), path.resolve("db"), StandardCopyOption.ATOMIC_MOVE);
        Folders.delete(path.resolve(STAGE));
        Folders.sync(path);
        folder.writeFormat();
        isFinished = true;
    }

    /** Unless it was finished, leaves the folder as it was found. */
    @Override
    public void close() throws IOException {
        try (folder) {
            if (!isFinished) {
                undo();
            }
        }
        if (!isFinished && isNew) {
            Files.delete(path);
        }
    }

    private void begin() throws IOException {
        folder.markAsRestoring();
        deleteData();
        PrivateFiles.createFolder(pathOf("db"));
    }

    private void undo() throws IOException {
        deleteData();
        if (!wasUnfinished) {
            Folders.sync(path);
            for (String name : List.of("FORMAT", "FORMAT.new", "LOCK")) {
                Files.deleteIfExists(path.resolve(name));
            }
        }
    }

    private void deleteData() throws IOException {
        Folders.delete(path.resolve(STAGE));
        Folders.delete(path.resolve("db"));
    }

    private static void requireUnused(Path path) throws IOException {
        if (DataFolder.isBeingRestored(path)) {
            return;
        }
        for (String name : Folders.names(path)) {
            if (!HARMLESS.contains(name)) {
                throw new IOException("the data folder is not empty: it has " + name + "; restore into a new one");
            }
        }
    }
}
