package io.sluice.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.cli.internal.files.Source;
import io.sluice.cli.internal.io.Failure;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** A file of {@code key = value} lines, where a key is an option of {@code serve} without its dashes. */
final class ConfigFile {
    private static final int MAX_BYTES = 1 << 20;

    private ConfigFile() {}

    /**
     * The file's settings as options.
     *
     * @param options those that a line may set
     * @param check throws for an option with a bad value
     * @param isOverridden for the options that the command line has too
     */
    static List<String> read(Path file, CommandSpec options, Consumer<String> check, Predicate<String> isOverridden) {
        List<String> arguments = new ArrayList<>();
        Map<String, Integer> firstLines = new HashMap<>();
        List<String> lines = new String(Source.readAll(file, MAX_BYTES), UTF_8)
                .lines()
                .map(String::strip)
                .toList();
        for (int number = 1; number <= lines.size(); number++) {
            String line = lines.get(number - 1);
            if (line.isEmpty() || line.startsWith("#")) {
                continue;
            }
            try {
                int split = line.indexOf('=');
                if (split < 1) {
                    throw new IllegalArgumentException("a line is written like max-backlog = 1g");
                }
                String key = line.substring(0, split).strip();
                OptionSpec option = find(options, key);
                Integer earlier = firstLines.putIfAbsent(key, number);
                if (earlier != null && !option.isMultiValue()) {
                    throw new IllegalArgumentException(key + " is already set on line " + earlier);
                }
                String argument = "--" + key + "=" + value(line.substring(split + 1));
                check.accept(argument);
                if (!isOverridden.test("--" + key)) {
                    arguments.add(argument);
                }
            } catch (IllegalArgumentException | CommandLine.ParameterException e) {
                throw new Failure(Failure.WRONG_CALL, file + ":" + number + ": " + e.getMessage());
            }
        }
        return arguments;
    }

    /** Without its quotes, or else without a comment. A # that follows no space belongs to a topic pattern. */
    private static String value(String written) {
        Matcher quoted = Pattern.compile("(['\"])(.*?)\\1(\\s+#.*)?").matcher(written.strip());
        String value = quoted.matches()
                ? quoted.group(2)
                : written.replaceFirst("\\s+#(?!=).*", "").strip();
        if (value.isEmpty()) {
            throw new IllegalArgumentException("the value is missing");
        }
        return value.startsWith("~/") ? System.getProperty("user.home") + value.substring(1) : value;
    }

    private static OptionSpec find(CommandSpec options, String key) {
        OptionSpec option = options.optionsMap().get("--" + key);
        if (option == null || key.equals("config")) {
            List<String> guesses = new CommandLine.UnmatchedArgumentException(
                            options.commandLine(), List.of("--" + key))
                    .getSuggestions();
            throw new IllegalArgumentException("there is no setting '" + key + "'; "
                    + (guesses.size() == 1 && option == null
                            ? "did you mean " + guesses.get(0).substring(2) + "?"
                            : "'sluice serve --help' lists them"));
        }
        return option;
    }
}
