package io.sluice.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Filters over public data sets, whose counts were made by other code. The files are in the folder SLUICE_TEST_DATA. */
@Tag("slow")
class RealDataIT {
    @TempDir
    Path folder;

    /** The files go to three ranks and to one, in turns. */
    @Test
    void everyCountIsRightOnRanks() throws Exception {
        MpiIT.assumeOpenMpi();
        Iterator<Integer> ranks = Stream.iterate(3, last -> last == 3 ? 1 : 3).iterator();
        forEachFile((records, expected) -> assertThat(
                        EndToEnd.throughMatch(folder, "mpi --ranks " + ranks.next() + MpiIT.QUICK, "counts", records))
                .as("%s", records)
                .isEqualTo(expected));
    }

    @ParameterizedTest
    @ValueSource(strings = {"clustering", "counting"})
    void everyCountIsRightThroughMatch(String engine) throws Exception {
        forEachFile((records, expected) -> assertThat(EndToEnd.throughMatch(folder, engine, "counts", records))
                .as("%s", records)
                .isEqualTo(expected));
    }

    @Test
    void everyCountIsRightThroughTheBroker() throws Exception {
        forEachFile((records, expected) -> assertThat(EndToEnd.throughBroker(folder, "clustering", "counts", records))
                .as("%s", records)
                .isEqualTo(expected));
    }

    @ParameterizedTest
    @ValueSource(strings = {"masks", "published"})
    void everyCountIsRightOnTheGpuEngine(String kernel) throws Exception {
        GpuIT.installDriver(folder);
        forEachFile((records, expected) -> assertThat(
                        EndToEnd.throughMatch(folder, "gpu --kernel " + kernel, "counts", records))
                .as("%s", records)
                .isEqualTo(expected));
    }

    private interface Check {
        void run(Path records, String expectedCounts) throws Exception;
    }

    /** Writes each file's questions as the filters file before it runs the check. */
    private void forEachFile(Check check) throws Exception {
        assumeTrue(System.getenv("SLUICE_TEST_DATA") != null, "SLUICE_TEST_DATA is not set");
        Path data = Path.of(System.getenv("SLUICE_TEST_DATA")).toAbsolutePath();
        Map<String, List<String[]>> byFile = Files.readAllLines(data.resolve("questions.tsv")).stream()
                .filter(line -> !line.startsWith("#"))
                .map(line -> line.split("\t", -1))
                .collect(Collectors.groupingBy(cells -> cells[0]));
        assertThat(byFile).isNotEmpty();
        for (Map.Entry<String, List<String[]>> file : byFile.entrySet()) {
            List<String[]> questions = file.getValue();
            Files.write(
                    folder.resolve("filters"),
                    questions.stream().map(cells -> cells[2]).toList());
            String expected = IntStream.range(0, questions.size())
                    .mapToObj(i -> (i + 1) + "\t" + questions.get(i)[1] + "\n")
                    .collect(joining());
            check.run(data.resolve(file.getKey()), expected);
        }
    }
}
