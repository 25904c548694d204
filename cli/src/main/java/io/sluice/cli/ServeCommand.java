package io.sluice.cli;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.sluice.broker.Broker;
import io.sluice.cli.internal.io.Failure;
import io.sluice.cli.internal.io.LastingLogManager;
import io.sluice.cli.internal.io.Stderr;
import io.sluice.cli.internal.io.Stdout;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
        name = "serve",
        description = {
            "Runs the broker.",
            "Prints 'listening on HOST:PORT' when ready. SIGTERM drains and exits 0.",
            "SIGHUP reloads users and certificates, as a change to their files does."
        },
        abbreviateSynopsis = true,
        footer = {
            "",
            "Examples:",
            "  sluice serve",
            "  sluice serve --data /var/lib/sluice --retain 'orders/#=24h'",
            "  sluice serve --config sluice.conf --port 0",
            "  sluice serve --node 127.0.0.1:7471 --cluster 127.0.0.1:7471,127.0.0.1:7472,127.0.0.1:7473",
            "  sluice serve --engine mpi --ranks 8 --threads 16 --hostfile hosts"
        })
final class ServeCommand implements Callable<Integer> {
    /** Kept here, since a logger that nothing refers to forgets its level. */
    private static final Logger KAFKA = Logger.getLogger("org.apache.kafka");

    @Option(
            names = "--config",
            paramLabel = "FILE",
            description = "Lines like 'max-backlog = 1g', for any option below. The command line wins.")
    private @Nullable Path config;

    @Mixin
    private BrokerOptions options = new BrokerOptions();

    @Mixin
    private AccessOptions access = new AccessOptions();

    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Mixin
    private EngineOptions engine = new EngineOptions();

    @Spec
    private @Nullable CommandSpec spec;

    @Override
    public Integer call() throws IOException {
        VectorModule.load();
        LastingLogManager.openHandlers();
        ServeCommand merged = config == null ? this : withFile(config);
        try (Broker broker = merged.start();
                Termination onSignal = new Termination(Duration.ofSeconds(15), () -> {
                    broker.close();
                    return 0;
                })) {
            Hangup.handle(() -> reload(broker));
            Stdout out = new Stdout();
            broker.addresses().forEach(address -> out.write("listening on " + address + "\n"));
            out.flush();
            if (Stdout.isTerminal()) {
                Stderr.line("The console is at " + (merged.access.hasTls() ? "https" : "http") + "://"
                        + broker.address() + "/");
            }
            broker.stopped().join();
            return 0;
        }
    }

    private static void reload(Broker broker) {
        try {
            broker.reload();
        } catch (IOException logged) {
            // The broker goes on with its old settings.
        }
    }

    private Broker start() throws IOException {
        try {
            access.check();
            return settings().start();
        } catch (IllegalArgumentException e) {
            throw new Failure(Failure.WRONG_CALL, e.getMessage());
        }
    }

    private Broker.Builder ownSettings() {
        return access.applyTo(options.settings());
    }

    private Broker.Builder settings() {
        // Kafka's clients log every retry, and a bridge says what matters.
        KAFKA.setLevel(requireNonNullElse(KAFKA.getLevel(), Level.OFF));
        Broker.Builder settings =
                cluster.applyTo(ownSettings()).engine(engine.provider().name()).threads(engine.threads());
        engine.options().forEach((name, values) -> values.forEach(value -> settings.engineOption(name, value)));
        return settings;
    }

    private ServeCommand withFile(Path file) {
        CommandLine.ParseResult given = requireNonNull(spec).commandLine().getParseResult();
        CommandSpec own = new CommandLine(new ServeCommand()).getCommandSpec();
        List<String> arguments = new ArrayList<>(ConfigFile.read(
                file,
                own,
                argument -> parse(List.of(argument)).ownSettings(),
                option -> given.hasMatchedOption(option) && !option.matches("--retain|--keep-last")));
        for (CommandLine.Model.OptionSpec option : given.matchedOptionsSet()) {
            if (own.optionsMap().containsKey(option.longestName())) {
                option.stringValues().forEach(value -> arguments.add(option.longestName() + "=" + value));
            }
        }
        return parse(arguments);
    }

    private static ServeCommand parse(List<String> arguments) {
        ServeCommand parsed = new ServeCommand();
        new CommandLine(parsed).setExpandAtFiles(false).parseArgs(arguments.toArray(String[]::new));
        return parsed;
    }
}
