package io.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/**
 * Runs {@link ClusterFaults} in a network of its own. A longer run is {@code -Dsluice.faults=200}. With {@code
 * -Dsluice.plant=true} the nodes acknowledge before they replicate, and the run must notice.
 */
@Tag("slow")
class ClusterFaultsIT {
    private static final String UNSHARE = "PATH=$PATH:/usr/sbin:/sbin unshare --net --mount ";
    private static final String CLASS_PATH = System.getProperty("java.class.path");

    @TempDir
    Path folder;

    @Test
    @Timeout(value = 2, unit = TimeUnit.HOURS)
    void nothingAcknowledgedIsLostOrStoredTwice() throws Exception {
        assumeTrue(
                Sluice.run(folder, UNSHARE + "ip link add near type veth peer name far")
                                .status()
                        == 0,
                "this machine allows no network namespaces");
        boolean plants = Boolean.getBoolean("sluice.plant");

        Sluice.Result result = Sluice.run(
                folder,
                UNSHARE + "\"$JAVA_HOME/bin/java\" -XX:TieredStopAtLevel=1 -cp '" + (plants ? plantedFault() + ":" : "")
                        + CLASS_PATH + "' " + ClusterFaults.class.getName() + " " + Long.getLong("sluice.seed", 1) + " "
                        + Integer.getInteger("sluice.faults", 4));

        System.out.print(result.out());
        if (plants) {
            assertThat(result.err()).contains("came in place of");
        } else {
            assertThat(result.status()).as(result.err()).isZero();
        }
    }

    private Path plantedFault() throws IOException {
        String source =
                Files.readString(Path.of("../cluster/src/main/java/io/sluice/cluster/internal/ReplicatedStore.java"));
        assertThat(source).contains("!isDurable && ");
        Path planted = Files.writeString(folder.resolve("ReplicatedStore.java"), source.replace("!isDurable && ", ""));
        assertThat(ToolProvider.getSystemJavaCompiler()
                        .run(null, null, null, "-cp", CLASS_PATH, "-d", folder.toString(), planted.toString()))
                .isZero();
        return folder;
    }
}
