package io.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Follows "Detecting patterns". */
@Tag("slow")
class PatternsGuideIT {
    @Test
    @Timeout(300)
    void goesFromAFileToALiveRuleAndDrawsThePictureThatItShows(@TempDir Path folder) throws Exception {
        new Guide("docs/patterns.md").withLocalEarthquakes().follow(folder);
        assertThat(folder.resolve("guide/heat-map.svg")).hasSameTextualContentAs(Path.of("../docs/heat-map.svg"));
    }
}
