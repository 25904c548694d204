package io.sluice.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.sluice.broker.internal.security.Secret;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.security.UserLimits;
import io.sluice.broker.internal.security.UsersFile;
import io.sluice.cli.internal.files.Source;
import io.sluice.cli.internal.io.Failure;
import io.sluice.cli.internal.io.Stderr;
import io.sluice.cli.internal.io.Stdout;
import io.sluice.cli.internal.report.Figures;
import java.io.BufferedReader;
import java.io.Console;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "passwd",
        description = {
            "Adds a user to a file for serve --users, or changes or removes one.",
            "It asks for the password, or reads it from standard input. A running broker takes up the change."
        },
        footer = {
            "",
            "Examples:",
            "  sluice passwd users.txt ops --admin",
            "  sluice passwd users.txt shop --publish 'orders/#' --subscribe 'prices/#'",
            "  sluice passwd users.txt sensor --publish 'weather/+' --token",
            "  sluice passwd users.txt --names devices.txt --token",
            "      --publish 'devices/{user}/#' > tokens.tsv",
            "  sluice passwd users.txt shop --keep-secret --max-rate 100"
        })
final class PasswdCommand implements Callable<Integer> {
    private static final int MAX_NAMES_BYTES = 64 << 20;

    @Parameters(index = "0", paramLabel = "FILE", description = "Made if it does not exist.")
    private Path file = Path.of("");

    @Parameters(index = "1", arity = "0..1", paramLabel = "USER")
    private @Nullable String name;

    @Option(
            names = "--names",
            paramLabel = "FILE",
            description =
                    "In place of USER, many: one a line, or - for standard input. With --token, prints each new one with a tab and its token.")
    private @Nullable Path names;

    @Option(
            names = "--publish",
            paramLabel = "PATTERN",
            description = "Topics that the user may publish on. {user} is its name. May be repeated.")
    private List<String> publish = new ArrayList<>();

    @Option(
            names = "--subscribe",
            paramLabel = "PATTERN",
            description = "Topics that the user may read. May be repeated.")
    private List<String> subscribe = new ArrayList<>();

    @Option(names = "--admin", description = "May do everything, even with other users' subscriptions.")
    private boolean isAdmin;

    @Option(names = "--token", description = "Make and print a token, in place of a password.")
    private boolean makesToken;

    @Option(names = "--replace", description = "With --names and --token, also give new tokens to those who have one.")
    private boolean replaces;

    @Option(names = "--keep-secret", description = "Change only the rights and limits that are given.")
    private boolean keepsSecret;

    @Option(names = "--delete", description = "Remove the user.")
    private boolean deletes;

    @Mixin
    private UserLimitOptions limits = new UserLimitOptions();

    @Override
    public Integer call() throws IOException {
        checkCall();
        Map<String, UsersFile.Account> accounts = Files.exists(file) ? UsersFile.read(file) : new LinkedHashMap<>();
        StringBuilder tokens = new StringBuilder();
        int kept = 0;
        for (Map.Entry<String, String> each :
                (names == null ? Map.of(requireNonNull(name), "") : readNames(names)).entrySet()) {
            if (names != null && makesToken && !replaces && accounts.containsKey(each.getKey())) {
                kept++;
                continue;
            }
            String token = change(accounts, each.getKey(), each.getValue());
            tokens.append(token == null ? "" : (names == null ? "" : each.getKey() + "\t") + token + "\n");
        }
        try {
            UsersFile.write(file, accounts.values());
        } catch (IOException e) {
            throw Failure.onFile("write", file.toString(), e);
        }
        new Stdout().write(tokens.toString()).flush();
        if (kept > 0) {
            Stderr.line(
                    "Left " + Figures.counted(kept, "existing user") + " unchanged; --replace gives them new tokens.");
        }
        Stream.concat(publish.stream(), subscribe.stream())
                .filter(right -> right.replace("{user}", "").matches(".*(\\{.*}|%[uc]).*"))
                .forEach(right ->
                        Stderr.warning(right + " is taken as it is written; only {user} stands for the user's name"));
        return 0;
    }

    private void checkCall() {
        long modes = Stream.of(makesToken, keepsSecret, deletes)
                .filter(given -> given)
                .count();
        if (modes > 1 || (deletes && (hasRights() || !limits.isEmpty()))) {
            throw new Failure(
                    Failure.WRONG_CALL,
                    "give only one of --token, --keep-secret and --delete, and no rights with --delete");
        }
        if ((name == null) == (names == null) || (names != null && modes == 0)) {
            throw new Failure(
                    Failure.WRONG_CALL, "give a USER, or else --names with one of --token, --keep-secret and --delete");
        }
        UserLimits unused = Failure.checking(() -> limits.applyTo(UserLimits.NONE));
    }

    private boolean hasRights() {
        return isAdmin || !publish.isEmpty() || !subscribe.isEmpty();
    }

    /** Returns the user's new token, if it gets one. {@code place} starts an error's message. */
    private @Nullable String change(Map<String, UsersFile.Account> accounts, String user, String place)
            throws IOException {
        UsersFile.Account before = accounts.get(user);
        if (before == null && (deletes || keepsSecret)) {
            throw new Failure(Failure.FAILED, place + file + " has no user '" + user + "'");
        }
        if (before == null && !hasRights()) {
            throw new Failure(Failure.WRONG_CALL, place + "a new user needs rights: --publish, --subscribe or --admin");
        }
        if (deletes) {
            accounts.remove(user);
            return null;
        }
        User rights;
        try {
            rights = before != null && !hasRights() ? before.user() : UsersFile.user(user, publish, subscribe, isAdmin);
        } catch (IllegalArgumentException e) {
            throw new Failure(Failure.WRONG_CALL, place + e.getMessage());
        }
        String token = makesToken ? Secret.newToken(user) : null;
        String password = makesToken || keepsSecret ? "" : readPassword(user);
        accounts.put(
                user,
                new UsersFile.Account(
                        rights.withLimits(limits.applyTo(
                                before == null ? UserLimits.NONE : before.user().limits())),
                        token != null
                                ? Secret.ofToken(token)
                                : before != null && keepsSecret
                                        ? before.secret()
                                        : Failure.checking(() -> Secret.of(password))));
        return token;
    }

    /** Each name once, with where it first stands. */
    private static Map<String, String> readNames(Path list) {
        List<String> lines = new String(Source.readAll(list, MAX_NAMES_BYTES), UTF_8)
                .lines()
                .map(String::strip)
                .toList();
        Map<String, String> found = new LinkedHashMap<>();
        for (int i = 0; i < lines.size(); i++) {
            if (!lines.get(i).isEmpty() && !lines.get(i).startsWith("#")) {
                found.putIfAbsent(lines.get(i), Source.nameOf(list) + ":" + (i + 1) + ": ");
            }
        }
        if (found.isEmpty()) {
            throw new Failure(Failure.FAILED, Source.nameOf(list) + " has no names");
        }
        return found;
    }

    @SuppressWarnings("SystemConsoleNull") // Before Java 22 and from 25 on, that is how a terminal is told from a pipe.
    private static String readPassword(String name) throws IOException {
        Console console = System.console();
        if (console == null || !isTerminal(console)) {
            return requireNonNullElse(new BufferedReader(new InputStreamReader(System.in, UTF_8)).readLine(), "");
        }
        char[] password = console.readPassword("Password for %s: ", name);
        if (password == null || !Arrays.equals(password, console.readPassword("Again: "))) {
            throw new Failure(Failure.FAILED, "the passwords differ");
        }
        return new String(password);
    }

    /** Java 22 to 24 give a pipe a console too, and add this method to tell. */
    private static boolean isTerminal(Console console) {
        try {
            return (Boolean) Console.class.getMethod("isTerminal").invoke(console);
        } catch (ReflectiveOperationException beforeJava22) {
            return true;
        }
    }
}
