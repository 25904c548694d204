package io.sluice.broker.internal.store.rocks;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import org.rocksdb.Options;
import org.rocksdb.RocksDBException;
import org.rocksdb.SstFileReader;
import org.rocksdb.Status;

/** Holds one table, outside any database, to the checksums that RocksDB wrote into it. */
public final class TableCheck {
    private TableCheck() {}

    /** What is wrong with the table, or null. */
    public static @Nullable String damageIn(Path table) throws IOException {
        NativeLibrary.load();
        Path real = table.toRealPath();
        try (FolderAlias folder = FolderAlias.of(requireNonNull(real.getParent()));
                Options options = new Options();
                SstFileReader reader = new SstFileReader(options)) {
            reader.open(folder.path().resolve(real.getFileName()).toString());
            reader.verifyChecksum();
            return null;
        } catch (RocksDBException e) {
            if (e.getStatus() == null || e.getStatus().getCode() != Status.Code.Corruption) {
                throw new IOException(e.getMessage(), e);
            }
            // The rest names the copy that was read.
            return String.valueOf(e.getMessage()).replaceFirst("(?s)(:| in ).*", "");
        }
    }
}
