package io.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The archive, unpacked outside the checkout into a folder with a space in its name, and called through a link. */
@Tag("slow")
class ArchiveIT {
    /** The other slow tests set this variable, and these test the launcher's default. */
    private static final String AS_INSTALLED = "unset SLUICE_CLASS_ARCHIVE; ";

    @TempDir
    static Path folder;

    private static String succeed(String line) throws Exception {
        Sluice.Result result = Sluice.run(folder, AS_INSTALLED + line);
        assertThat(result.status()).as("%s: %s", line, result.err()).isZero();
        return result.out();
    }

    @BeforeAll
    @Timeout(300)
    static void link() throws Exception {
        succeed("ln -s '" + Archive.home() + "' 'my apps' && ln -s 'my apps/bin/sluice' installed");
    }

    @Test
    void runsTheDemoAndARound() throws Exception {
        assertThat(succeed("./installed demo")).contains("Published 1707 earthquakes", "newsroom got 5 ");
        try (Sluice serve = Sluice.start(folder, AS_INSTALLED + "exec ./installed serve --port 0");
                Sluice sub = Sluice.start(
                                folder, AS_INSTALLED + "exec ./installed sub --count 1 'n > 1'" + serve.server())
                        .awaitErr("subscribed")) {
            succeed("printf '{\"n\":1}\\n{\"n\":2}\\n' | ./installed pub" + serve.server());
            assertThat(sub.await().out()).isEqualTo("{\"n\":2}\n");
        }
    }

    @Test
    void explainAnswersAlikeWithAClassArchiveWithoutOneAndWithASpoiltOne() throws Exception {
        String explain = " ./installed explain 'n > 1' '{\"n\":2}' 2>&1";
        String answer = succeed("XDG_CACHE_HOME=/dev/null" + explain);
        assertThat(answer).contains("TRUE");
        assertThat(succeed("XDG_CACHE_HOME=$PWD/cache" + explain)).isEqualTo(answer);
        succeed(
                "for f in cache/sluice/*.jsa; do rm \"$f\" && echo spoilt >\"$f\" && touch -r 'my apps/sluice.jar' \"$f\" || exit; done");
        assertThat(succeed("XDG_CACHE_HOME=$PWD/cache" + explain)).isEqualTo(answer);
    }

    @Test
    void completesCommandsAndOptions() throws Exception {
        String complete =
                "source 'my apps/completion/sluice.bash'; COMP_LINE='%s'; COMP_WORDS=($COMP_LINE); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _complete_sluice; echo ${COMPREPLY[@]}";
        assertThat(succeed(String.format(complete, "sluice subs"))).isEqualTo("subscriptions\n");
        assertThat(succeed(String.format(complete, "sluice match --wh"))).isEqualTo("--where\n");
    }

    @Test
    void theKafkaCommandsRunThroughLinksAndKeepTheirJarsApart() throws Exception {
        succeed("ln -s 'my apps/bin/sluice-streams' streams && ln -s 'my apps/bin/kafka-local' local");
        assertThat(succeed("./streams --help")).contains("--filters");
        assertThat(succeed("./local --help")).contains("kafka-local [PORT");
        assertThat(succeed("ls 'my apps/lib'").lines())
                .noneMatch(jar -> jar.matches("kafka(_|-server|-streams).*"))
                .filteredOn(jar -> jar.startsWith("rocksdbjni"))
                .hasSize(1);
    }

    @Test
    void hasTheAlertsAndTheDashboard() {
        for (String name : List.of("prometheus-alerts.yml", "grafana-dashboard.json")) {
            assertThat(folder.resolve("my apps/monitoring").resolve(name))
                    .hasSameBinaryContentAs(Path.of("../dist/monitoring", name));
        }
    }

    @Test
    void namesTheLicenceOfEveryJar() throws Exception {
        List<String> listed = Files.readAllLines(folder.resolve("my apps/licenses/README.md")).stream()
                .filter(line -> line.startsWith("| `"))
                .map(line -> line.replaceFirst("\\| `([^*`]+).*", "$1"))
                .toList();
        try (Stream<Path> jars = Files.find(
                Archive.home(),
                3,
                (path, kind) -> !kind.isDirectory() && path.toString().endsWith(".jar"))) {
            assertThat(jars.map(jar -> jar.getFileName().toString()))
                    .isNotEmpty()
                    .allMatch(jar -> listed.stream().anyMatch(jar::startsWith));
        }
        assertThat(succeed("cat 'my apps'/licenses/from-jars/jackson-core-*/NOTICE"))
                .contains("Jackson");
        assertThat(succeed("cat 'my apps'/licenses/from-jars/kafka-streams-*/NOTICE"))
                .contains("Apache Kafka");
    }
}
