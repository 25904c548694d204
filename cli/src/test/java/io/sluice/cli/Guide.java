package io.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.bench.internal.LocalCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Follows a guide of the manual as a reader would: in one shell, from an empty folder, with the {@link Archive} installed. It acts on these fenced blocks,
 * and on no others.
 *
 * <ul>
 *   <li>{@code sh} is run, and must succeed. What it starts with {@code &} goes on until the guide ends.
 *   <li>{@code LANGUAGE file=NAME} is saved under that name.
 *   <li>{@code text} is awaited: each of its lines must appear, in any order, in what has been printed since the last
 *       {@code sh} block began. {@code …} stands for any text, and spaces for any number of them.
 * </ul>
 *
 * The broker gets a free port in place of 7373, and the archive's folder stands for {@code /opt/sluice}.
 */
final class Guide {
    private static final Pattern BLOCK = Pattern.compile("(?ms)^```([^\n]*)\n(.*?)^```$");
    private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(240);

    private static final String DOWNLOAD =
            "curl -fsSL https://cdn.jsdelivr.net/npm/vega-datasets@3.3.1/data/earthquakes.json";

    private final Path home = Archive.home();
    private final int brokerPort = freePort();
    private String page;
    private String setUp = "";

    /** The page's path is from the archive's root. */
    Guide(String page) throws Exception {
        this.page = Files.readString(home.resolve(page)).replace("7373", Integer.toString(brokerPort));
    }

    /** For another port that the guide listens on. */
    Guide withFreePortFor(int port) throws IOException {
        return withPort(Integer.toString(port), freePort());
    }

    Guide withPort(String written, int port) {
        assertThat(page).contains(written);
        page = page.replaceAll("\\b" + written + "\\b", Integer.toString(port));
        return this;
    }

    /** For what a test cannot do as it is written, such as a download. */
    Guide replacing(String text, String replacement) {
        assertThat(page).contains(text);
        page = page.replace(text, replacement);
        return this;
    }

    /** Takes the earthquakes from a copy, in place of their download. The archive has the same ones. */
    Guide withLocalEarthquakes() {
        String data = System.getenv().getOrDefault("SLUICE_TEST_DATA", "");
        String lines = data.isEmpty()
                ? "gunzip -c /opt/sluice/earthquakes.jsonl.gz"
                : "cat '" + Path.of(data, "earthquakes.jsonl").toAbsolutePath() + "'";
        return replacing(DOWNLOAD, "{ echo '{\"features\":['; " + lines + " | paste -s -d , -; echo ']}'; }");
    }

    /** A line of bash that runs first, in the guide's folder and its shell. */
    Guide after(String command) {
        setUp += command + "\n";
        return this;
    }

    /** Works in the subfolder {@code guide}, and returns all that was printed. */
    String follow(Path folder) throws Exception {
        Path work = Files.createDirectory(folder.resolve("guide"));
        try (Sluice shell = Sluice.start(folder, "exec bash -e -o pipefail 2>&1")) {
            // The checkout's bin leaves the PATH, so that a command which the archive lacks is not found.
            shell.type("""
                    trap 'kill $(jobs -p) 2>/dev/null' EXIT
                    export PATH='%s':'%s/bin':${PATH#'%s':} SLUICE_SERVER=127.0.0.1:%d
                    cd guide
                    %s""".formatted(writeLauncher(folder), home, Sluice.LAUNCHER.getParent(), brokerPort, setUp));
            int steps = 0;
            int printedBefore = 0;
            for (MatchResult block : BLOCK.matcher(page).results().toList()) {
                String kind = block.group(1);
                if (kind.contains(" file=")) {
                    Files.writeString(work.resolve(kind.replaceFirst(".* file=", "")), block.group(2));
                } else if (kind.equals("sh")) {
                    printedBefore = printedBy(shell).length();
                    String commands = block.group(2).replace("/opt/sluice", "'" + home + "'");
                    run(shell, Files.writeString(folder.resolve("step-" + ++steps), commands));
                } else if (kind.equals("text")) {
                    awaitLines(shell, printedBefore, block.group(2));
                }
            }
            assertThat(steps).isPositive();
            return printedBy(shell);
        }
    }

    private static void run(Sluice shell, Path script) throws Exception {
        Path status = Path.of(script + ".status");
        shell.type("""
                trap "echo failed >'%2$s'" ERR
                source '%1$s' </dev/null
                echo done >'%2$s'
                """.formatted(script, status));
        long start = System.nanoTime();
        while (!(Files.exists(status) && Files.size(status) > 0) && System.nanoTime() - start < PATIENCE_NANOS) {
            Thread.sleep(20);
        }
        assertThat(status)
                .as("%s%nafter this was printed:%n%s", Files.readString(script), printedBy(shell))
                .hasContent("done");
    }

    private static void awaitLines(Sluice shell, int from, String expected) throws Exception {
        long start = System.nanoTime();
        while (!missing(expected, printedBy(shell).substring(from)).isEmpty()
                && System.nanoTime() - start < PATIENCE_NANOS) {
            Thread.sleep(20);
        }
        String printed = printedBy(shell).substring(from);
        assertThat(missing(expected, printed))
                .as("the guide's lines that are not in:%n%s", printed)
                .isEmpty();
    }

    /** A line that the guide shows twice must be printed twice. */
    private static List<String> missing(String expected, String printed) {
        List<String> unclaimed =
                new ArrayList<>(printed.lines().map(Guide::squeeze).toList());
        List<String> missing = new ArrayList<>();
        for (String line : expected.lines().toList()) {
            String pattern = Arrays.stream(squeeze(line).split("…", -1))
                    .map(Pattern::quote)
                    .collect(Collectors.joining(".*"));
            unclaimed.stream()
                    .filter(Pattern.compile(pattern).asMatchPredicate())
                    .findFirst()
                    .ifPresentOrElse(unclaimed::remove, () -> missing.add(line));
        }
        return missing;
    }

    private static String squeeze(String line) {
        return line.strip().replaceAll("\\s+", " ");
    }

    private static String printedBy(Sluice shell) throws Exception {
        return shell.awaitOut("");
    }

    /** Returns the folder of a {@code sluice} whose {@code serve} listens on the free port, unless it is given one. */
    private Path writeLauncher(Path folder) throws IOException {
        Path bin = Files.createDirectory(folder.resolve("bin"));
        Path launcher = Files.writeString(bin.resolve("sluice"), """
                #!/usr/bin/env bash
                if [[ $1 = serve && $* != *--port* ]]; then set -- "$@" --port %d; fi
                XDG_CACHE_HOME='%s' exec '%s/bin/sluice' "$@"
                """.formatted(brokerPort, home.getParent(), home));
        assertThat(launcher.toFile().setExecutable(true)).isTrue();
        return bin;
    }

    private static int freePort() throws IOException {
        return LocalCluster.freePorts(1).get(0);
    }
}
