package io.sluice.cli;

import java.io.IOException;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Model.PositionalParamSpec;

/** The commands' flags and arguments, and the keys of the settings file, of the classes on the class path. */
final class CommandListing {
    private CommandListing() {}

    static SortedSet<String> flags() throws ReflectiveOperationException {
        SortedSet<String> facts = new TreeSet<>();
        addCommand(root(), facts);
        return facts;
    }

    /** Tries each option of {@code serve} as a key, once and twice. */
    static SortedSet<String> settings(Path folder) throws ReflectiveOperationException, IOException {
        CommandSpec serve = root().subcommands().get("serve").getCommandSpec();
        CommandSpec own = new CommandLine(new ServeCommand()).getCommandSpec();
        SortedSet<String> facts = new TreeSet<>();
        for (OptionSpec option : serve.options()) {
            String key = option.longestName().replaceFirst("^--", "");
            for (int times = 1; times <= 2; times++) {
                Path file = Files.writeString(folder.resolve("settings"), (key + " = 1\n").repeat(times));
                if (isAccepted(file, own)) {
                    facts.add(key + (times == 1 ? " is a setting" : " may be repeated"));
                }
            }
        }
        return facts;
    }

    private static boolean isAccepted(Path file, CommandSpec options) {
        try {
            return !ConfigFile.read(file, options, argument -> {}, option -> false)
                    .isEmpty();
        } catch (RuntimeException refusal) {
            return false;
        }
    }

    /** By reflection, because this also runs on a release's jars, where the parser is private. */
    private static CommandSpec root() throws ReflectiveOperationException {
        Constructor<Commands> constructor = Commands.class.getDeclaredConstructor();
        Method parser = Commands.class.getDeclaredMethod("parser", String.class);
        constructor.setAccessible(true);
        parser.setAccessible(true);
        return ((CommandLine) parser.invoke(constructor.newInstance(), "")).getCommandSpec();
    }

    private static void addCommand(CommandSpec command, SortedSet<String> facts) {
        String name = command.qualifiedName();
        // In one line, since a new required argument breaks every call.
        facts.add(name + " requires "
                + command.args().stream()
                        .filter(ArgSpec::required)
                        .map(argument -> names(argument).get(0))
                        .sorted()
                        .toList());
        for (ArgSpec argument : command.args()) {
            names(argument)
                    .forEach(each -> describe(argument).forEach(fact -> facts.add(name + " " + each + " " + fact)));
        }
        command.subcommands().values().forEach(subcommand -> addCommand(subcommand.getCommandSpec(), facts));
    }

    private static List<String> names(ArgSpec argument) {
        return argument instanceof OptionSpec option
                ? List.of(option.names())
                : List.of("argument " + ((PositionalParamSpec) argument).index());
    }

    private static Stream<String> describe(ArgSpec argument) {
        Stream.Builder<String> facts = Stream.<String>builder().add("has arity " + argument.arity());
        if (argument.isMultiValue()) {
            facts.add("may be repeated");
        }
        if (!argument.splitRegex().isEmpty()) {
            facts.add("is split at " + argument.splitRegex());
        }
        if (argument.completionCandidates() != null) {
            argument.completionCandidates().forEach(value -> facts.add("accepts " + value.toLowerCase(Locale.ROOT)));
        }
        return facts.build();
    }
}
