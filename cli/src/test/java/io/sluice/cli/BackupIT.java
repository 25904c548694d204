package io.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.cli.Sluice.Result;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The commands backup and restore. The broker's own tests have the cases. */
@Tag("slow")
@Timeout(300)
class BackupIT {
    @TempDir
    Path folder;

    @Test
    void aBackupIsTakenByOneProcessAtATimeAndRestoredUnlessItIsDamaged() throws Exception {
        try (Sluice serve = Sluice.start(folder, "sluice serve --port 0 --retain 't=1d'")) {
            assertThat(out("sluice backup saved" + serve.server()))
                    .matches("took the backup of \\S+Z: [0-9]+ files, .*; fetched .*\n");
            try (FileChannel lock =
                    FileChannel.open(folder.resolve("saved/sluice-backup.lock"), StandardOpenOption.WRITE)) {
                assertThat(lock.tryLock()).isNotNull();
                assertFails("sluice backup saved" + serve.server(), "cannot back up to saved: another backup");
            }
        }
        assertThat(out("sluice restore saved --data restored")).startsWith("restored the backup of ");
        assertThat(folder.resolve("restored/FORMAT")).hasSameTextualContentAs(folder.resolve("sluice-data/FORMAT"));
        assertFails(
                "rm saved/files/$(awk '/db.CURRENT/ {print $2}' saved/sluice-backup.txt); sluice restore saved --check",
                "which is db/CURRENT, is missing");
    }

    private String out(String line) throws Exception {
        Result result = Sluice.run(folder, line);
        assertThat(result.status()).as(result.err()).isZero();
        return result.out();
    }

    private void assertFails(String line, String message) throws Exception {
        Result result = Sluice.run(folder, line);
        assertThat(result.err()).contains(message);
        assertThat(result.out()).isEmpty();
        assertThat(result.status()).as(line).isOne();
    }
}
