package io.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.bench.internal.LocalCluster;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Follows "Running it in production". */
@Tag("slow")
class ProductionGuideIT {
    private static final List<String> PORTS = List.of("7381", "7382", "7383", "7471", "7472", "7473");

    @TempDir
    Path folder;

    @Test
    @Timeout(400)
    void threeNodesKeepEveryOrderThroughALossAnUpgradeAndARestore() throws Exception {
        // Nodes start eleven times, and none lives long enough to repay the optimizing compiler.
        Guide guide = new Guide("docs/production.md").after("export JAVA_OPTS=-XX:TieredStopAtLevel=1");
        List<Integer> free = LocalCluster.freePorts(PORTS.size());
        for (int i = 0; i < PORTS.size(); i++) {
            guide.withPort(PORTS.get(i), free.get(i));
        }

        guide.follow(folder);

        StringBuilder logs = new StringBuilder();
        for (int node = 1; node <= 3; node++) {
            logs.append(Files.readString(folder.resolve("guide/node-" + node + ".log")));
        }
        assertThat(logs).contains("handing over to").doesNotContain("\tat ");
    }
}
