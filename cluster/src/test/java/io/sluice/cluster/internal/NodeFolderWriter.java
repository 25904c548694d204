package io.sluice.cluster.internal;

import io.sluice.client.QueueDefinition;
import io.sluice.client.SluiceClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.Stream;

/** Writes the folder that {@link NodeFolderTest} opens. {@code bin/record-release} runs it on a release's jars. */
final class NodeFolderWriter extends ClusterFixture {
    /** The folder has it as the node's name. It is below the ports that the system and the other tests hand out. */
    static final int PORT = 17_375;

    static final String NODE = "127.0.0.1:" + PORT;

    private NodeFolderWriter() {}

    /** Takes the new folder. It is written in two runs, so that the Raft log has two terms. */
    public static void main(String[] arguments) throws Exception {
        Path data = Files.createDirectory(Path.of(arguments[0]));
        NodeFolderWriter writer = new NodeFolderWriter();
        try (AutoCloseable afterFailure = writer::closeAll) {
            SluiceClient client = writer.startAlone(NODE, data);
            client.admin().createQueue("q", QueueDefinition.empty().topic("t"));
            client.publish("t", "before the stop");
            writer.closeAll();
            writer.startAlone(NODE, data).publish("t", "before the kill");
            resizeOpenSegment(data, 4096);
            // To the node, this is a kill.
            Runtime.getRuntime().halt(0);
        }
    }

    /** Ratis fills the segment that it is writing with zeros, to 4 MiB. The tree has only the start of it. */
    static void resizeOpenSegment(Path data, int bytes) throws IOException {
        try (Stream<Path> files = Files.walk(data)) {
            Path segment = files.filter(file -> file.getFileName().toString().startsWith("log_inprogress"))
                    .findFirst()
                    .orElseThrow();
            Files.write(segment, Arrays.copyOf(Files.readAllBytes(segment), bytes));
        }
    }
}
