package io.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The console in Chromium. The tests are in src/test/clients/console, and share one browser and one broker. */
@Tag("slow")
class ConsoleIT {
    private static final Path SCRIPTS = Path.of("src/test/clients").toAbsolutePath();

    @TempDir
    Path folder;

    @Test
    @Timeout(value = 10, unit = TimeUnit.MINUTES)
    void anOperatorCanDoEachDailyTask() throws Exception {
        assumeTrue(
                Files.isDirectory(SCRIPTS.resolve("node_modules/playwright-core"))
                        && Sluice.run(folder, "which node chromium").status() == 0,
                "the browser and the driver that .ci/run installs are not there");
        Sluice.Result result = Sluice.run(folder, "node '" + SCRIPTS + "/console/run.js' \"$(which chromium)\"");
        assertThat(result.status()).as(result.out() + result.err()).isZero();
    }
}
