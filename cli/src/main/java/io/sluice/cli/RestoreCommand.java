package io.sluice.cli;

import io.sluice.broker.internal.backup.Restore;
import io.sluice.cli.internal.io.Failure;
import io.sluice.cli.internal.report.BackupReport;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "restore",
        description = "Checks a backup, and makes a data folder of it. It needs no broker.",
        footer = {
            "",
            "Examples:",
            "  sluice restore /backups/sluice --data /var/lib/sluice",
            "  sluice restore /backups/sluice --check"
        })
final class RestoreCommand implements Callable<Integer> {
    @Parameters(paramLabel = "DIR", description = "A folder that sluice backup wrote.")
    private Path backup = Path.of("");

    @Option(names = "--data", paramLabel = "DIR", description = "The data folder to make. It must be new or empty.")
    private @Nullable Path data;

    @Option(names = "--check", description = "In place of --data: only read and check the whole backup.")
    private boolean onlyChecks;

    @Override
    public Integer call() {
        Path target = data;
        if (onlyChecks == (target != null)) {
            throw new Failure(Failure.WRONG_CALL, "give either --data DIR, to restore, or --check");
        }
        if (target == null) {
            return BackupTask.run(
                    "verify", backup.toString(), progress -> BackupReport.checked(Restore.check(backup, progress)));
        }
        return BackupTask.run(
                "restore",
                backup + " into " + target,
                progress -> BackupReport.restored(Restore.restore(backup, target, progress)));
    }
}
