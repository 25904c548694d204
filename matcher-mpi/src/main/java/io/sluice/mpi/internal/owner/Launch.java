package io.sluice.mpi.internal.owner;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.sluice.mpi.RankException;
import io.sluice.mpi.internal.wire.JobFolder;
import io.sluice.mpi.internal.wire.RankCommand;
import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The user's settings for a job, and the {@code mpirun} command that they make. */
public record Launch(@Nullable Path hostFile, List<String> mpirunOptions, List<String> javaOptions, Duration timeout) {
    private static final String SET_UP =
            "; in a checkout, run bin/setup-mpi, which installs Open MPI and builds its Java bindings";

    /** The signals that UCX takes for a crash. By default SIGSEGV is one, which a JVM raises in normal running. */
    private static final String UCX_SIGNALS = "UCX_ERROR_SIGNALS";

    /** The ranks of a host share this part of its memory. */
    private static final double HEAP_PERCENT = 60;

    ProcessBuilder mpirun(int ranks, RankCommand rank) throws IOException {
        ClassLoader classes = Launch.class.getClassLoader();
        if (classes.getResource("mpi/MPI.class") == null) {
            throw new RankException("Open MPI's mpi.jar is not on the class path" + SET_UP);
        }
        if (classes.getResource("io/sluice/mpi/internal/rank/OpenMpi.class") == null) {
            throw new RankException("this Sluice was built without Open MPI" + SET_UP + ", and build again");
        }
        List<String> command = new ArrayList<>();
        // In a session of its own, Ctrl-C reaches only the owner, which may need the ranks to finish its work.
        onPath("setsid").ifPresent(command::add);
        command.add(onPath("mpirun").orElseThrow(() -> new RankException("mpirun is not on the PATH" + SET_UP)));
        command.addAll(options(ranks));
        command.addAll(rank.words(allJavaOptions(ranks)));

        ProcessBuilder builder = new ProcessBuilder(command);
        addSettings(builder.environment(), rank.folder());
        return builder;
    }

    List<String> options(int ranks) {
        List<String> options = new ArrayList<>(List.of("-np", Integer.toString(ranks), "--stdin", "none"));
        if (hostFile != null) {
            // Ranks on other hosts inherit only the variables that are named.
            options.addAll(List.of("--hostfile", hostFile.toString(), "-x", UCX_SIGNALS));
        }
        options.addAll(mpirunOptions);
        return options;
    }

    /** As variables, because mpirun refuses a setting that its command line has twice. The user's own variables win. */
    void addSettings(Map<String, String> environment, JobFolder folder) {
        environment.put("OMPI_ALLOW_RUN_AS_ROOT", "1");
        environment.put("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1");
        environment.putIfAbsent(UCX_SIGNALS, "");
        settings(folder).forEach((name, value) -> environment.putIfAbsent("OMPI_MCA_" + name, value));
        prrteSettings(folder).forEach((name, value) -> environment.putIfAbsent("PRTE_MCA_" + name, value));
    }

    /** If they are dealt out evenly. */
    public static int ranksPerHost(int ranks, @Nullable Path hostFile) throws IOException {
        if (hostFile == null) {
            return ranks;
        }
        long hosts = Files.readAllLines(hostFile, ISO_8859_1).stream()
                .map(line -> line.replaceFirst("#.*", "").strip().replaceFirst("\\s.*", ""))
                .filter(host -> !host.isEmpty())
                .distinct()
                .count();
        if (hosts == 0) {
            throw new RankException("the host file " + hostFile + " names no host");
        }
        return (int) Math.ceil((double) ranks / hosts);
    }

    private Map<String, String> settings(JobFolder folder) {
        Map<String, String> settings = new HashMap<>();
        settings.put("rmaps_base_oversubscribe", "1");
        // A rank has threads, and would be bound to one core.
        settings.put("hwloc_base_binding_policy", "none");
        settings.put("mpi_yield_when_idle", "1");
        settings.put("btl_vader_eager_limit", "32768");
        // A failed job is replaced at once, and its ranks have nothing to save.
        settings.put("odls_base_sigkill_timeout", "0");
        if (hostFile != null) {
            settings.put("rmaps_base_mapping_policy", "node");
        } else {
            settings.put("pml", "ob1");
            // A spawned rank cannot share memory with the first ones.
            settings.put("btl", "self,vader,tcp");
            settings.put("btl_tcp_if_include", "127.0.0.0/8");
            settings.put("oob_tcp_if_include", "127.0.0.0/8");
            settings.put("btl_vader_backing_directory", folder.path().toString());
            settings.put("orte_tmpdir_base", folder.path().toString());
        }
        return settings;
    }

    /** Open MPI 5 starts its ranks with PRRTE, which has its own names for some of the settings above. */
    private Map<String, String> prrteSettings(JobFolder folder) {
        Map<String, String> settings = new HashMap<>();
        settings.put("hwloc_default_binding_policy", "none");
        settings.put("rmaps_default_mapping_policy", hostFile == null ? ":oversubscribe" : "node:oversubscribe");
        if (hostFile == null) {
            // No prte_if_include: PRRTE refuses to start with only loopback.
            settings.put("prte_tmpdir_base", folder.path().toString());
        }
        return settings;
    }

    private List<String> allJavaOptions(int ranks) throws IOException {
        List<String> options = new ArrayList<>(List.of(
                "--add-modules=jdk.incubator.vector",
                "--enable-native-access=ALL-UNNAMED",
                // A killed JVM would leave this file behind.
                "-XX:-UsePerfData",
                "-XX:MaxRAMPercentage=" + HEAP_PERCENT / ranksPerHost(ranks, hostFile)));
        ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
                .filter("-XX:+UseTransparentHugePages"::equals)
                .forEach(options::add);
        options.addAll(javaOptions);
        return options;
    }

    private static Optional<String> onPath(String program) {
        return Pattern.compile(File.pathSeparator)
                .splitAsStream(Objects.requireNonNullElse(System.getenv("PATH"), ""))
                .map(folder -> Path.of(folder, program))
                .filter(Files::isExecutable)
                .map(file -> file.toAbsolutePath().toString())
                .findFirst();
    }
}
