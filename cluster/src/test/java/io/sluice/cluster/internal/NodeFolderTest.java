package io.sluice.cluster.internal;

import static io.sluice.cluster.internal.NodeFolderWriter.NODE;
import static io.sluice.cluster.internal.NodeFolderWriter.PORT;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.client.SluiceClient;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Opens a copy of the folder that a released node wrote. Its README says what it holds. */
class NodeFolderTest extends ClusterFixture {
    private static final Path RELEASED = Path.of("src/test/data/format-2-node");

    @Test
    void theNodeLeadsItsClusterAgainAndGoesOnWithItsLog() throws Exception {
        Path data = dataOf(0);
        try (Stream<Path> files = Files.walk(RELEASED)) {
            for (Path file : files.toList()) {
                Files.copy(file, data.resolve(RELEASED.relativize(file)));
            }
        }
        NodeFolderWriter.resizeOpenSegment(data, 4 << 20);
        await(NodeFolderTest::isPortFree);

        SluiceClient client = startAlone(NODE, data);
        client.publish("t", "new");

        assertThat(client.admin().peek("q", 0))
                .extracting(event -> event.message().text())
                .containsExactly("before the stop", "before the kill", "new");
        assertThat(call(0, "GET", "/cluster")).contains("\"term\":3");
        assertThat(data.resolve("cluster/NODE")).hasSameTextualContentAs(RELEASED.resolve("cluster/NODE"));
    }

    /** Another build on this machine may have it. */
    private static boolean isPortFree() {
        try (ServerSocket probe = new ServerSocket(PORT, 1, InetAddress.getLoopbackAddress())) {
            return true;
        } catch (IOException taken) {
            return false;
        }
    }
}
