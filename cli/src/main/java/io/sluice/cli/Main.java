package io.sluice.cli;

import io.sluice.cli.internal.io.Failure;
import io.sluice.cli.internal.io.Stderr;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** The {@code sluice} command. */
@Command(
        name = "sluice",
        description = "A publish/subscribe broker where a subscription is a SQL-like filter on an event's content.",
        subcommands = {
            DemoCommand.class,
            ServeCommand.class,
            PubCommand.class,
            SubCommand.class,
            UnsubscribeCommand.class,
            PasswdCommand.class,
            MatchCommand.class,
            ExplainCommand.class,
            GenCommand.class,
            BenchCommand.class
        },
        synopsisSubcommandLabel = "COMMAND",
        footer = {
            "",
            "Examples:",
            "  sluice demo",
            "  sluice match --where \"delay > 60\" flights.jsonl",
            "  sluice sub --help",
            "",
            "Exit status: 0 success; 1 the run failed or skipped bad records;",
            "2 a wrong call or a bad filter."
        })
public final class Main {
    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = ScopeType.INHERIT,
            description = "Show this help.")
    boolean help;

    @Option(
            names = {"-V", "--version"},
            versionHelp = true,
            description = "Show the version.")
    boolean version;

    @Option(names = "--verbose", scope = ScopeType.INHERIT, description = "Show a stack trace with a failure.")
    boolean verbose;

    private Main() {}

    public static void main(String[] arguments) {
        loadVectorModule();
        System.getProperties().putIfAbsent("java.util.logging.SimpleFormatter.format", "%1$tF %1$tT %4$s %5$s%n");
        Main main = new Main();
        Thread.setDefaultUncaughtExceptionHandler(
                (thread, error) -> Runtime.getRuntime().halt(main.report(error)));
        CommandLine commands = new CommandLine(main)
                .setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setParameterExceptionHandler(Main::reportWrongCall)
                .setExecutionExceptionHandler((error, command, parsed) -> main.report(error));
        commands.getCommandSpec().version("sluice " + Main.class.getPackage().getImplementationVersion());
        commands.getSubcommands()
                .values()
                .forEach(command -> command.getCommandSpec()
                        .usageMessage()
                        .sortOptions(false)
                        .sortSynopsis(false));
        if (arguments.length == 0) {
            commands.usage(System.err);
            System.exit(Failure.WRONG_CALL);
        }
        System.exit(commands.execute(arguments));
    }

    /** As {@code --add-modules} would, but without the warning that no flag turns off. The jar's manifest allows it. */
    private static void loadVectorModule() {
        try {
            Class.forName("jdk.internal.module.Modules")
                    .getMethod("loadModule", String.class)
                    .invoke(null, "jdk.incubator.vector");
        } catch (ReflectiveOperationException e) {
            // The engines then use their scalar code, and --stats says so.
        }
    }

    private static int reportWrongCall(CommandLine.ParameterException error, String[] arguments) {
        String guess = error instanceof CommandLine.UnmatchedArgumentException unmatched
                        && !unmatched.getSuggestions().isEmpty()
                ? "; did you mean " + unmatched.getSuggestions().get(0) + "?"
                : "";
        Stderr.error(String.valueOf(error.getMessage()).replaceFirst("^Error: ", "") + guess);
        if (error instanceof CommandLine.UnmatchedArgumentException unknown
                && unknown.getUnmatched().stream().anyMatch(word -> word.matches("-[^-].*[ <=>].*"))) {
            Stderr.line("Put -- before a filter that starts with a minus.");
        }
        Stderr.line("See '" + error.getCommandLine().getCommandSpec().qualifiedName() + " --help'.");
        return Failure.WRONG_CALL;
    }

    private int report(Throwable error) {
        Failure failure = Failure.of(error);
        if (failure.getMessage() != null) {
            Stderr.error(failure.getMessage());
            if (verbose) {
                error.printStackTrace();
            }
        }
        return failure.exitStatus();
    }
}
