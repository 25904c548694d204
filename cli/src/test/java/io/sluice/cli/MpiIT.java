package io.sluice.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The commands on real ranks. */
class MpiIT {
    static final String QUICK = " --rank-java-option=-XX:TieredStopAtLevel=1";

    @TempDir
    Path folder;

    static void assumeOpenMpi() {
        assumeTrue(Files.exists(Path.of("target/lib/mpi.jar")), "bin/setup-mpi has not run");
    }

    private static List<ProcessHandle> ranksOf(Sluice serve) {
        return ProcessHandle.of(serve.pid()).stream()
                .flatMap(ProcessHandle::children)
                .flatMap(ProcessHandle::children)
                .toList();
    }

    private static boolean hasLoadedMpi(ProcessHandle rank) {
        try {
            return Files.readString(Path.of("/proc/" + rank.pid() + "/maps")).contains("libmpi_java");
        } catch (IOException gone) {
            return false;
        }
    }

    /** A process that nobody has waited for yet has no command. */
    private static void awaitEnd(List<ProcessHandle> processes) throws InterruptedException {
        while (processes.stream().anyMatch(process -> process.info().command().isPresent())) {
            Thread.sleep(20);
        }
    }

    @Test
    void withoutOpenMpiTheEngineNamesTheCommandThatSetsItUp() throws Exception {
        Sluice.Result result = Sluice.run(
                folder,
                "PATH=/nowhere $JAVA_HOME/bin/java -jar '"
                        + Path.of("target/sluice.jar").toAbsolutePath() + "' serve --engine mpi");

        assertThat(result.err().lines()).singleElement().asString().contains("run bin/setup-mpi");
        assertThat(result.status()).isEqualTo(1);
    }

    @Test
    void clientsStayConnectedWhileRanksAreReplacedAndNoneOutlivesAKilledBroker() throws Exception {
        assumeOpenMpi();
        String before =
                IntStream.range(0, 5000).mapToObj(n -> "{\"n\":" + n + "}\n").collect(joining());
        String after = before.replace("}", ",\"late\":true}");
        try (Sluice serve = Sluice.start(folder, "sluice serve --port 0 --engine mpi --ranks 2" + QUICK);
                Sluice sub = Sluice.start(folder, "sluice sub --count 10000 'n >= 0'" + serve.server());
                Sluice pub = Sluice.start(folder, "sluice pub" + serve.server())) {
            sub.awaitErr("subscribed");
            pub.type(before);
            sub.awaitOut("{\"n\":1}");
            ranksOf(serve).get(1).destroyForcibly();
            pub.type(after);

            assertThat(pub.await()).isEqualTo(new Sluice.Result(0, "", ""));
            assertThat(sub.await()).isEqualTo(new Sluice.Result(0, before + after, "subscribed\n"));
            serve.awaitErr("restarting the ranks");

            List<ProcessHandle> left =
                    ProcessHandle.of(serve.pid()).orElseThrow().descendants().toList();
            assertThat(left).hasSize(3);
            ProcessHandle.of(serve.pid()).orElseThrow().destroyForcibly();
            awaitEnd(left);
        }
    }

    @Test
    @Tag("slow")
    void ranksThatAreStillStartingEndWithAKilledBroker() throws Exception {
        assumeOpenMpi();
        // Rank 1 never starts MPI, so rank 0 waits in MPI_Init.
        Path wrapper = Files.writeString(
                folder.resolve("wrapper"), "#!/bin/sh\n[ $OMPI_COMM_WORLD_RANK = 0 ] || exec sleep 600\nexec \"$@\"\n");
        assertThat(wrapper.toFile().setExecutable(true)).isTrue();
        try (Sluice serve = Sluice.start(
                folder, "sluice serve --port 0 --engine mpi --mpirun-option='--mca orte_fork_agent " + wrapper + "'")) {
            while (ranksOf(serve).stream().noneMatch(MpiIT::hasLoadedMpi)) {
                Thread.sleep(20);
            }
            ProcessHandle broker = ProcessHandle.of(serve.pid()).orElseThrow();
            List<ProcessHandle> started = broker.descendants().toList();
            assertThat(started).hasSize(3);

            broker.destroyForcibly();

            awaitEnd(started);
        }
    }

    @Test
    @Tag("slow")
    void afterRepeatedFailuresTheBrokerStopsWithTheCause() throws Exception {
        assumeOpenMpi();
        Path options = Files.writeString(folder.resolve("options"), "-XX:TieredStopAtLevel=1");
        try (Sluice serve = Sluice.start(
                folder,
                "JAVA_OPTS=-Dsluice.mpi.firstPauseMillis=1 exec sluice serve --port 0 --engine mpi --ranks 1 --rank-java-option=@"
                        + options)) {
            serve.server();
            Files.writeString(options, "-XX:+NoSuchThing");
            ranksOf(serve).get(0).destroyForcibly();

            Sluice.Result result = serve.awaitExit();

            assertThat(result.err().lines())
                    .last()
                    .asString()
                    .startsWith("sluice: the ranks have failed 10 times in a row")
                    .contains("NoSuchThing");
            assertThat(result.status()).isEqualTo(1);
        }
    }

    @Test
    @Tag("slow")
    void theBenchmarkComparesThreadsAndRanks() throws Exception {
        assumeOpenMpi();

        Sluice.Result result = Sluice.run(
                folder,
                BenchIT.WITH_QUICK_CHILDREN
                        + "sluice bench alerts --suite ranks --rounds 1 --engine mpi --subscriptions 300 --events 600 --seconds 0.01"
                        + QUICK);

        assertThat(result.out()).as(result.err()).contains("| MPI ", "| hybrid", "| threads", "largest rank");
        assertThat(result.status()).isZero();
    }
}
