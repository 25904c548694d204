package io.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The console in Chromium. The steps and their checks are in src/test/clients/console.js. */
@Tag("slow")
class ConsoleIT {
    private static final Path SCRIPTS = Path.of("src/test/clients").toAbsolutePath();

    @TempDir
    Path folder;

    @Test
    void aTypedFilterGetsItsEventsAsTextAndWithinTheUsersRights() throws Exception {
        assumeTrue(
                Files.isDirectory(SCRIPTS.resolve("node_modules/playwright-core"))
                        && Sluice.run(folder, "which node chromium").status() == 0,
                "the browser and the driver that .ci/run installs are not there");
        Sluice.run(
                folder,
                "echo pw | sluice passwd users root --admin && echo pw | sluice passwd users ann --subscribe 'shop/#'");
        try (Sluice serve = Sluice.start(folder, "sluice serve --port 0 --users users")) {
            Sluice.Result result =
                    Sluice.run(folder, "node '" + SCRIPTS + "/console.js' " + serve.port() + " \"$(which chromium)\"");
            assertThat(result.status()).as(result.err()).isZero();
        }
    }
}
