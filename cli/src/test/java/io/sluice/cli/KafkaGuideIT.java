package io.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.bench.internal.LocalCluster;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Follows "With Kafka". */
@Tag("slow")
class KafkaGuideIT {
    @TempDir
    Path folder;

    @Test
    @Timeout(400)
    void eventsGoToKafkaAndComeOutAtAnotherBrokerAndThroughStreams() throws Exception {
        List<Integer> free = LocalCluster.freePorts(2);

        String printed = new Guide("docs/kafka.md")
                .withPort("9092", free.get(0))
                .withPort("7380", free.get(1))
                .after("export JAVA_OPTS='-XX:TieredStopAtLevel=1 -Djava.io.tmpdir=" + folder + "'")
                .follow(folder);

        assertThat(printed).doesNotContain("\tat ");
    }
}
