package io.sluice.broker.internal.store.rocks;

import static java.util.Objects.requireNonNull;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.rocksdb.NativeLibraryLoader;
import org.rocksdb.RocksDB;

/** Loads RocksDB's native library. RocksDB's own loader would leave a copy behind each time that a broker is killed. */
final class NativeLibrary {
    private static final Path SHARED_MEMORY = Path.of("/dev/shm");

    private static boolean isLoaded;

    private NativeLibrary() {}

    static synchronized void load() throws IOException {
        if (isLoaded) {
            return;
        }
        try {
            unpackAndLoad(Path.of(System.getProperty("java.io.tmpdir")));
        } catch (IOException e) {
            // Temporary files often share their disk with the data folder, which must open when that disk is full.
            try {
                unpackAndLoad(SHARED_MEMORY);
            } catch (IOException second) {
                e.addSuppressed(second);
                throw e;
            }
        }
        isLoaded = true;
    }

    private static void unpackAndLoad(Path parent) throws IOException {
        try {
            Path folder = Files.createTempDirectory(parent, "sluice-rocksdb");
            try {
                NativeLibraryLoader.getInstance().loadLibrary(folder.toString());
                RocksDB.loadLibrary();
            } finally {
                Stream.of(requireNonNull(folder.toFile().listFiles())).forEach(File::delete);
                folder.toFile().delete();
            }
        } catch (IOException | RuntimeException | LinkageError e) {
            throw new IOException("RocksDB's library does not load from " + parent + ": " + e.getMessage(), e);
        }
    }
}
