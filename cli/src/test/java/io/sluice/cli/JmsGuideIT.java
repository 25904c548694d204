package io.sluice.cli;

import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Follows "Moving from ActiveMQ or Artemis". */
@Tag("slow")
class JmsGuideIT {
    @Test
    @Timeout(300)
    void anApplicationMovesOverAndTakesOrdersFromAnotherProtocol(@TempDir Path folder) throws Exception {
        new Guide("docs/jms.md")
                .replacing("mvn -q", "'" + Path.of("../mvnw").toAbsolutePath() + "' -B -q -f pom.xml")
                .follow(folder);
    }
}
