package io.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertAll;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each line of a release's listings is a fact that users rely on. This build may add facts, and must lose none. */
class ReleaseIT {
    @TempDir
    Path folder;

    @Test
    void theJavaApiIsKept() throws IOException {
        assertKept("api.txt", ApiListing.facts());
    }

    @Test
    void theFlagsAreKept() throws Exception {
        assertKept("flags.txt", CommandListing.flags());
    }

    @Test
    void theSettingsAreKept() throws Exception {
        assertKept("settings.txt", CommandListing.settings(folder));
    }

    @Test
    @Tag("slow")
    void theRoutesTheJsonAndTheMetricsAreKept() throws Exception {
        RunningListing running = new RunningListing(folder);
        assertAll(
                () -> assertKept("routes.txt", running.routes),
                () -> assertKept("json.txt", running.json),
                () -> assertKept("metrics.txt", running.metrics));
    }

    /** An argument that was required may become optional, which breaks no call. */
    private static boolean isRelaxed(String fact, Set<String> current) {
        String withoutLast = fact.replaceFirst("(, )?argument \\d+]$", "]");
        return (fact.matches(".* argument \\d+ has arity 1") && current.contains(fact.replace("arity 1", "arity 0..1")))
                || current.contains(withoutLast);
    }

    private static void assertKept(String listing, Set<String> current) throws IOException {
        List<String> lost = new ArrayList<>();
        try (Stream<Path> folders = Files.list(Path.of("src/test/releases"))) {
            List<Path> releases = folders.toList();
            assertThat(releases).isNotEmpty();
            for (Path release : releases) {
                List<String> facts = Files.readAllLines(release.resolve(listing));
                assertThat(facts).isNotEmpty();
                facts.stream()
                        .filter(fact -> !current.contains(fact) && !isRelaxed(fact, current))
                        .forEach(fact -> lost.add(release.getFileName() + ": " + fact));
            }
        }
        assertThat(lost)
                .withFailMessage("These lines of %s are no longer true:%n%s", listing, String.join("\n", lost))
                .isEmpty();
    }
}
