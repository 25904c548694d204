package io.sluice.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.cli.Sluice.Result;
import io.sluice.core.Event;
import io.sluice.core.Filter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("slow")
class CommandsIT {
    @TempDir
    Path folder;

    private Result run(String line) throws Exception {
        return Sluice.run(folder, line);
    }

    private void write(String name, String content) throws IOException {
        Files.writeString(folder.resolve(name), content);
    }

    @Test
    void theDemoRunsFromAnyFolderThroughALink() throws Exception {
        Files.createSymbolicLink(folder.resolve("link"), Sluice.LAUNCHER);
        Result result = run("./link demo");
        assertThat(result.out())
                .contains("Published 1707", "los-angeles got 34", "because properties.mag is 6.4", "Geological Survey");
        assertThat(result).extracting(Result::status, Result::err).containsExactly(0, "");
    }

    @Test
    void matchPrintsRecordsAsTheyCameAndReportsBadOnes() throws Exception {
        write("a.jsonl", "{ \"city\": \"Köln\" }\n{\"city\":\n\n{\"city\":\"Bonn\"}\n");
        write("b.csv", "n,city\r\n1,\"Köln\"\r\n2\r\n3,Bonn\r\n");
        Result result = run("sluice match --where \"city = 'Köln'\" a.jsonl b.csv");
        assertThat(result.out()).isEqualTo("{ \"city\": \"Köln\" }\nn,city\r\n1,\"Köln\"\r\n");
        assertThat(result.err().lines())
                .satisfiesExactly(
                        first -> assertThat(first).startsWith("a.jsonl:2: not JSON"),
                        second -> assertThat(second).startsWith("b.csv:3: the row has 1 cell"));
        assertThat(result.status()).isEqualTo(1);
    }

    @Test
    void matchHasThreeFormsAndStats() throws Exception {
        write("filters", "# a comment\nz\"\tn > 1\n\nn > 0\nnever\tn < 0\n");
        write("a.json", "[{\"n\":\n2},{\"n\":0}]");
        write("b.csv", "n\n1\n");
        String match = "sluice match --filters filters a.json b.csv";
        assertThat(run(match))
                .isEqualTo(new Result(
                        0,
                        "{\"matches\":[\"z\\\"\",\"4\"],\"event\":{\"n\":2}}\n{\"matches\":[\"4\"],\"event\":{\"n\":\"1\"}}\n",
                        ""));
        assertThat(run(match + " --output pairs").out()).isEqualTo("1\tz\"\n1\t4\n3\t4\n");
        Result counts = run(match + " --output counts --stats");
        assertThat(counts.out()).isEqualTo("z\"\t1\n4\t2\nnever\t0\n");
        assertThat(counts.err())
                .matches(
                        "\\{\"engine\":\"clustering\",\"simd\":true,\"filters\":3,\"events\":3,\"matches\":3,\"load_seconds\":[0-9.]+,\"match_seconds\":[0-9.]+,\"heap_bytes\":[1-9][0-9]+}\n");
    }

    @Test
    void orderHoldsOnManyThreadsAndAClosedPipeIsQuiet() throws Exception {
        String records =
                IntStream.range(0, 200_000).mapToObj(n -> "{\"n\":" + n + "}\n").collect(joining());
        write("many.jsonl", records);
        assertThat(run("gzip < many.jsonl | sluice match --threads 7 --where 'n >= 0'")
                        .out()
                        .equals(records))
                .isTrue();
        assertThat(run("sluice match --where '' many.jsonl | head -1")).isEqualTo(new Result(0, "{\"n\":0}\n", ""));
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " => ", quoteCharacter = '`', textBlock = """
            match --where 'a == 1'           => 2 => column 3: '==' is not an operator; write =
            match                            => 2 => give either --where
            match --where a --engine fast    => 2 => choose one of clustering, counting
            match --where a --ranks 2        => 2 => the clustering engine has no option --ranks
            serve --engine mpi --ranks 0     => 2 => --ranks is from 1 to 1024
            serve --engine mpi --hostfile no => 2 => cannot read the host file no: no such file
            serve --engine mpi --hostfile /dev/null => 2 => names no host
            bench alerts --out /dev/null     => 1 => cannot write to /dev/null: it is not a folder
            bench --rounds 0                 => 2 => --rounds is from 1 to 10000, not 0
            bench broker --baseline /usr     => 2 => has no sluice.jar
            bench speed --baseline /usr      => 2 => --baseline goes only with
            match --where a absent.csv       => 1 => cannot read absent.csv: no such file
            sub 'a ='                        => 2 => column 4
            sub --topic 'a#'                 => 2 => topic pattern
            pub --topic 'a/#'                => 2 => wildcards are for subscribing
            pub --server nowhere:port        => 2 => write HOST:PORT
            serve --port 70000               => 2 => a port is from 0 to 65535
            explain 'x = NULL' '{}'          => 2 => write IS NULL
            mtch                             => 2 => did you mean match
            """)
    void aWrongCallIsOneClearMessage(String arguments, int status, String message) throws Exception {
        Result result = run("sluice " + arguments);
        assertThat(result.err()).startsWith("sluice: ").contains(message).doesNotContain("Exception");
        assertThat(result).extracting(Result::status, Result::out).containsExactly(status, "");
    }

    @Test
    void everyCommandHasHelpWithExamples() throws Exception {
        Result result = run(
                "for command in demo serve pub sub unsubscribe status subscriptions passwd match explain gen bench completion; do sluice $command --help || exit; done");
        assertThat(result.out().lines().filter(line -> line.startsWith("Example")))
                .hasSize(13);
        assertThat(result.err()).isEmpty();
    }

    @Test
    void explainSaysWhyAndExitsByTheResult() throws Exception {
        Result miss = run("sluice explain \"price < 10 AND symbol = 'A'\" '{\"price\":\"9\",\"Symbol\":\"A\"}'");
        assertThat(miss.out())
                .contains(
                        "FALSE      price < 10",
                        "price is '9'",
                        "text is compared with a number",
                        "did you mean Symbol?");
        assertThat(miss.status()).isEqualTo(1);
        assertThat(
                        run("sluice explain 'p * 2 > 1 OR user-id = 5 OR d > 2026-07-01 OR mag > 5' '{\"p\":\"5\",\"user-id\":5,\"q\":{\"mag\":6}}'")
                                .out())
                .contains(
                        "p is '5'", "arithmetic on text", "name in double quotes", "write DATE", "did you mean q.mag?");
        assertThat(run("echo '{}' | sluice explain --header k=7 --topic a/b \"k = 7 AND \\$topic = 'a/b'\" -")
                        .status())
                .isZero();
        assertThat(run("sluice explain \"a LIKE 'x%' AND b > c\"")).isEqualTo(new Result(0, """
                        The filter is valid, and indexed.
                          lookup  a starts with 'x'
                          check   b > c
                        Filters that differ only in a check, a scan or the inside of a formula are tried one by one.
                        """, ""));
    }

    @Test
    void eventsFlowAsTheyArriveAndBadRecordsAreSkipped() throws Exception {
        try (Sluice serve = Sluice.start(folder, "sluice serve --port 0 --max-frame 1k");
                Sluice sub = Sluice.start(folder, "sluice sub --topic 'a/+' --count 3 'k = 1'" + serve.server());
                Sluice pub = Sluice.start(folder, "sluice pub --topic a/b --header k=1" + serve.server())) {
            sub.awaitErr("subscribed");
            pub.type("{\"n\": 1}\n");
            sub.awaitOut("{\"n\": 1}\n");
            pub.type("broken\n{\"k\":2}\n\"" + "x".repeat(2000) + "\"\n{\"n\":2}\n");
            Result published = pub.await();
            assertThat(published.err()).contains("(standard input):2: not JSON", "(standard input):4: the event has 2");
            assertThat(published.status()).isEqualTo(1);
            assertThat(run("echo 'say, \"hi\"' | SLUICE_SERVER="
                                    + serve.server().replace(" --server ", "")
                                    + "sluice pub --raw --topic a/c --header k=1")
                            .status())
                    .isZero();
            assertThat(sub.await())
                    .isEqualTo(new Result(0, "{\"n\": 1}\n{\"n\":2}\n\"say, \\\"hi\\\"\"\n", "subscribed\n"));
            assertThat(run("sluice sub --idle-exit 0.2" + serve.server())).isEqualTo(new Result(0, "", "subscribed\n"));
        }
    }

    @Test
    void aBusyPortALostBrokerAndARefusedConnectionAreOneLineEach() throws Exception {
        try (Sluice serve = Sluice.start(folder, "sluice serve --port 0 --max-connections 100");
                Sluice sub = Sluice.start(folder, "sluice sub" + serve.server());
                Sluice pub = Sluice.start(folder, "sluice pub --reconnect-for 0.2" + serve.server())) {
            String address = serve.server().replace(" --server ", "").strip();
            assertThat(run("sluice serve --port " + address.replaceFirst(".*:", "")))
                    .isEqualTo(new Result(1, "", "sluice: cannot listen on " + address + ": Address already in use\n"));
            sub.awaitErr("subscribed");
            pub.type("{}\n");
            sub.awaitOut("{}");
            assertThat(serve.terminate()).isEqualTo(new Result(0, "listening on " + address + "\n", ""));
            assertThat(pub.awaitExit())
                    .isEqualTo(new Result(
                            1, "", "sluice: not every record was acknowledged: the broker is shutting down\n"));
            assertThat(run("sluice pub --server " + address))
                    .isEqualTo(new Result(1, "", "sluice: cannot connect to " + address + ": Connection refused\n"));
        }
    }

    @Test
    void aPausedSubscriberPrintsWhatCameMeanwhileBeforeItsIdleExit() throws Exception {
        try (Sluice serve = Sluice.start(folder, "sluice serve --port 0");
                Sluice sub = Sluice.start(folder, "sluice sub --idle-exit 2" + serve.server())) {
            long pid = sub.awaitErr("subscribed").pid();
            run("kill -STOP " + pid + "; seq 100 | sluice pub" + serve.server() + "; sleep 2; kill -CONT " + pid);
            assertThat(sub.await().out().lines()).hasSize(100);
        }
    }

    @Test
    void genWritesFilesThatMatchReads() throws Exception {
        Result result = run(
                "set -e; sluice gen paper --subscriptions 5000 --events 5000 --match-rate 1 --out w; sluice match --filters w/subs.tsv w/events.jsonl | wc -l");
        assertThat(result).isEqualTo(new Result(0, "5000\n", ""));
    }

    @Test
    void benchWritesTablesJsonAndPlots() throws Exception {
        Result result = run(
                BenchIT.WITH_QUICK_CHILDREN
                        + "sluice bench alerts --suite speed,scaling,churn,cliffs,growth,broker --rounds 1 --subscriptions 300 --events 600 --seconds 0.01 --out r");
        assertThat(result.status()).as(result.err()).isZero();
        assertThat(Files.readString(folder.resolve("r/results.md")))
                .contains("share of floor", "efficiency", "share returned", "circles", "polygons", "median ms")
                .endsWith(result.out());
        assertThat(Filter.parse("speed.filters = 300 AND speed.\"events/s\" > 0")
                        .matches(Event.json(Files.readString(folder.resolve("r/results.json")))))
                .isTrue();
        assertThat(Files.exists(folder.resolve("r/threads-speed-up.png"))
                        || result.err().contains("no fonts"))
                .isTrue();
    }

    @Test
    void statusAndSubscriptionsShowALiveBrokerAPageAtATime() throws Exception {
        Files.write(
                folder.resolve("filters"),
                IntStream.range(0, 2500).mapToObj(n -> "n = " + n).toList());
        try (Sluice serve = Sluice.start(folder, "sluice serve --port 0");
                Sluice many = Sluice.start(folder, "sluice sub --filters filters" + serve.server())
                        .awaitErr("subscribed");
                Sluice odd = Sluice.start(folder, "sluice sub --name odd \"N = '\u001b[2J'\"" + serve.server())
                        .awaitErr("subscribed")) {
            run("echo '{\"n\":7}' | sluice pub" + serve.server());
            assertThat(run("sluice status" + serve.server()).out())
                    .contains("2,501 (2,500 live, 1 durable)", "published      1 (7 B)");
            assertThat(run("sluice status --json" + serve.server()).out())
                    .contains("\"published\":1,")
                    .hasLineCount(1);
            List<String> all = run("sluice subscriptions --json" + serve.server())
                    .out()
                    .lines()
                    .toList();
            assertThat(all).hasSize(2501).doesNotHaveDuplicates();
            assertThat(all)
                    .filteredOn(row -> row.contains("\"matches\":1"))
                    .singleElement()
                    .asString()
                    .contains("\"n = 7\"");
            Result some = run("sluice subscriptions --search 'n = 24' --limit 2" + serve.server());
            assertThat(some.out()).hasLineCount(3);
            assertThat(some.err()).contains("There are more; --from ");
            assertThat(run("sluice subscriptions odd" + serve.server()).out())
                    .contains("did you mean n?")
                    .doesNotContain("\u001b");
            assertThat(run("sluice subscriptions none" + serve.server()))
                    .isEqualTo(new Result(1, "", "sluice: there is no subscription 'none'\n"));
        }
    }
}
