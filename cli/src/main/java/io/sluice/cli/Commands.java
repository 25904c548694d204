package io.sluice.cli;

import io.sluice.cli.internal.io.Failure;
import io.sluice.cli.internal.io.Stderr;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** The options and the subcommands of {@code sluice}. */
@Command(
        name = "sluice",
        description = "A publish/subscribe broker where a subscription is a SQL-like filter on an event's content.",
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
final class Commands {
    private static final List<Class<?>> SUBCOMMANDS = List.of(
            DemoCommand.class,
            ServeCommand.class,
            PubCommand.class,
            SubCommand.class,
            UnsubscribeCommand.class,
            FiltersCommand.class,
            QueueCommand.class,
            RuleCommand.class,
            TraceCommand.class,
            BridgeCommand.class,
            StatusCommand.class,
            ClusterCommand.class,
            SubscriptionsCommand.class,
            ConnectionsCommand.class,
            SessionsCommand.class,
            UsersCommand.class,
            PasswdCommand.class,
            BackupCommand.class,
            RestoreCommand.class,
            MatchCommand.class,
            QueryCommand.class,
            ExplainCommand.class,
            GenCommand.class,
            BenchCommand.class,
            CompletionCommand.class);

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

    private Commands() {}

    /** Returns the exit status. */
    static int run(String[] arguments) {

        System.getProperties().putIfAbsent("java.util.logging.SimpleFormatter.format", "%1$tF %1$tT %4$s %5$s%n");
        System.getProperties().putIfAbsent("java.util.logging.manager", "io.sluice.cli.internal.io.LastingLogManager");
        Commands root = new Commands();
        Thread.setDefaultUncaughtExceptionHandler(
                (thread, error) -> Runtime.getRuntime().halt(Failure.report(error, root.verbose)));
        CommandLine commands = root.parser(arguments.length == 0 ? "" : arguments[0]);
        if (arguments.length == 0) {
            commands.usage(System.err);
            return Failure.WRONG_CALL;
        }
        return commands.execute(arguments);
    }

    /** With only the subcommand of that name if there is one, since each takes a while to read. Completion needs them all. */
    private CommandLine parser(String name) {
        List<Class<?>> named = SUBCOMMANDS.stream()
                .filter(type -> type.getSimpleName().toLowerCase(Locale.ROOT).equals(name + "command")
                        && !type.equals(CompletionCommand.class))
                .toList();
        CommandLine commands = new CommandLine(this);
        (named.isEmpty() ? SUBCOMMANDS : named).forEach(commands::addSubcommand);
        commands.getCommandSpec()
                .version("sluice " + Commands.class.getPackage().getImplementationVersion());
        commands.getSubcommands().values().forEach(Commands::keepOptionsInOrder);
        return commands.setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setParameterExceptionHandler(Commands::reportWrongCall)
                .setExecutionExceptionHandler((error, command, parsed) -> Failure.report(error, verbose));
    }

    private static void keepOptionsInOrder(CommandLine command) {
        command.getCommandSpec().usageMessage().sortOptions(false).sortSynopsis(false);
        command.getSubcommands().values().forEach(Commands::keepOptionsInOrder);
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
}
