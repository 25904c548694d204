package io.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Follows "Alerts for a million people". */
@Tag("slow")
class AlertsGuideIT {
    @Test
    @Timeout(600)
    void goesFromAnEmptyFolderToOneMailForEachMatch(@TempDir Path folder) throws Exception {
        String printed = new Guide("docs/alerts.md")
                .withFreePortFor(8080)
                .withLocalEarthquakes()
                // Where pip has its build tool on disk and cannot reach its index, retries only take time.
                .after("export PIP_RETRIES=0")
                // A million filters need the optimizing compiler, which the other tests do without.
                .after("unset JAVA_OPTS")
                .follow(folder);

        assertThat(printed).doesNotContain("bob@example.com", "Traceback");
    }
}
