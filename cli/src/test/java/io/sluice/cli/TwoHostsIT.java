package io.sluice.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class TwoHostsIT {
    @TempDir
    Path folder;

    @Test
    void ranksRunOnTwoHostsOverTcp() throws Exception {
        MpiIT.assumeOpenMpi();
        assumeTrue(
                Sluice.run(
                                        folder,
                                        "PATH=$PATH:/usr/sbin:/sbin unshare --net --uts --mount ip link add near type veth peer name far")
                                .status()
                        == 0,
                "this machine allows no network namespaces");
        Files.writeString(
                folder.resolve("filters"),
                IntStream.range(0, 100).mapToObj(n -> "n >= " + n + "\n").collect(joining()));
        Files.writeString(
                folder.resolve("records"),
                IntStream.range(0, 20_000)
                        .mapToObj(n -> "{\"n\":" + n % 100 + "}\n")
                        .collect(joining()));
        Path twoHosts = Path.of("src/test/resources/two-hosts").toAbsolutePath();

        Sluice.Result result = Sluice.run(
                folder,
                "'" + twoHosts + "' sluice match --filters filters --output counts records --engine mpi --ranks 3"
                        + MpiIT.QUICK);

        assertThat(result.out())
                .as(result.err())
                .isEqualTo(IntStream.range(0, 100)
                        .mapToObj(n -> (n + 1) + "\t" + 200 * (100 - n) + "\n")
                        .collect(joining()));
        // The far rank was sent every block, at more than 17 bytes an event.
        assertThat(Long.parseLong(
                        Files.readString(folder.resolve("bytes-to-far-host")).strip()))
                .isGreaterThan(17 * 20_000);
    }
}
