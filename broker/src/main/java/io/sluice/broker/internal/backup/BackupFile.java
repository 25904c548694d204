package io.sluice.broker.internal.backup;

import io.sluice.broker.internal.runtime.Log;
import java.util.regex.Pattern;

/**
 * One file of a data folder. Its identity is its SHA-256, because two stores give the same names to different tables.
 *
 * @param name its path in the data folder
 */
public record BackupFile(String name, long bytes, String sha256) {
    private static final Pattern NAME = Pattern.compile("FORMAT|db/[A-Za-z0-9][A-Za-z0-9._-]{0,99}");

    /** Both texts become paths, so neither may lead out of its folder. */
    public BackupFile {
        if (!NAME.matcher(name).matches()) {
            throw new IllegalArgumentException("'" + Log.oneLine(name) + "' is no file of a data folder");
        }
        if (bytes < 0 || !Sha256.isDigest(sha256)) {
            throw new IllegalArgumentException(name + " has no valid size and SHA-256");
        }
    }

    /** A table never changes once it is written. */
    static boolean isTable(String name) {
        return name.endsWith(".sst");
    }
}
