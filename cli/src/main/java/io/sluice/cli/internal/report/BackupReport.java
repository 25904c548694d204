package io.sluice.cli.internal.report;

import io.sluice.broker.internal.backup.Backup;
import io.sluice.broker.internal.backup.Manifest;
import java.time.temporal.ChronoUnit;

/** The line with which {@code backup} and {@code restore} end. */
public final class BackupReport {
    private BackupReport() {}

    public static String taken(Backup.Result result) {
        return "took " + describe(result.manifest()) + "; fetched " + Figures.bytes(result.fetchedBytes());
    }

    public static String restored(Manifest manifest) {
        return "restored " + describe(manifest);
    }

    public static String checked(Manifest manifest) {
        return "checked " + describe(manifest);
    }

    private static String describe(Manifest manifest) {
        return "the backup of " + manifest.time().truncatedTo(ChronoUnit.SECONDS) + ": "
                + (manifest.files().isEmpty()
                        ? "the broker had stored nothing"
                        : Figures.counted(manifest.files().size(), "file") + ", " + Figures.bytes(manifest.bytes()));
    }
}
