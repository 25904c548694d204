package io.sluice.cli;

import io.sluice.broker.internal.backup.Backup;
import io.sluice.cli.internal.io.Stderr;
import io.sluice.cli.internal.report.BackupReport;
import io.sluice.client.internal.HttpTransport;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
        name = "backup",
        description = "Copies what a running broker has stored into a folder on this machine. It takes an admin.",
        footer = {
            "",
            "Examples:",
            "  sluice backup /backups/sluice",
            "  sluice backup /backups/sluice --server broker:7373 --password-file token"
        })
final class BackupCommand implements Callable<Integer> {
    @Parameters(
            paramLabel = "DIR",
            description = "New, empty, or with an earlier backup. That is replaced, and only what it lacks is fetched.")
    private Path folder = Path.of("");

    @Mixin
    private ServerOption server = new ServerOption();

    @Override
    public Integer call() throws IOException {
        HttpTransport broker = server.http();
        return BackupTask.run("back up to", folder.toString(), progress -> {
            Backup.Result result = Backup.take(broker, folder, progress);
            result.warnings().forEach(Stderr::warning);
            return BackupReport.taken(result);
        });
    }
}
