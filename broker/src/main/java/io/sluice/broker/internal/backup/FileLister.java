package io.sluice.broker.internal.backup;

import io.sluice.broker.internal.store.Checkpoint;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Lists checkpoints' files with their digests. It remembers those of tables, so each is read once. One thread at a time. */
final class FileLister {
    /** Keeps a page short enough to be sent while the broker is short of memory. */
    private static final int PAGE_FILES = 400;

    /** A page ends once this much has been read for it, so that no answer takes long. */
    private static final long PAGE_READ_BYTES = 64 << 20;

    private static final int PIECE_BYTES = 256 << 10;

    private record Known(Object identity, String sha256) {}

    private final Map<String, Known> tables = new HashMap<>();

    Backups.Listing list(Checkpoint checkpoint, String after) throws IOException {
        tables.keySet().retainAll(checkpoint.files().keySet());
        List<BackupFile> page = new ArrayList<>();
        long readBytes = 0;
        for (Map.Entry<String, Long> file :
                checkpoint.files().tailMap(after + "\0").entrySet()) {
            if (page.size() == PAGE_FILES || readBytes >= PAGE_READ_BYTES) {
                return new Backups.Listing(page, page.get(page.size() - 1).name());
            }
            String name = file.getKey();
            Object identity = checkpoint.identityOf(name);
            Known known = tables.get(name);
            if (known == null || !known.identity.equals(identity)) {
                known = new Known(identity, digest(checkpoint, name, file.getValue()));
                readBytes += file.getValue();
                if (BackupFile.isTable(name)) {
                    tables.put(name, known);
                }
            }
            page.add(new BackupFile(name, file.getValue(), known.sha256));
        }
        return new Backups.Listing(page, null);
    }

    private static String digest(Checkpoint checkpoint, String name, long bytes) throws IOException {
        Sha256 sum = new Sha256();
        for (long offset = 0; offset < bytes; offset += PIECE_BYTES) {
            sum.add(checkpoint.read(name, offset, PIECE_BYTES));
        }
        return sum.finish();
    }
}
