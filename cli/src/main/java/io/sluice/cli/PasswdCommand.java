package io.sluice.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.sluice.broker.internal.security.Secret;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.security.UsersFile;
import io.sluice.cli.internal.io.Failure;
import io.sluice.cli.internal.io.Stdout;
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
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "passwd",
        description = {
            "Adds a user to a file for serve --users, or changes or removes one.",
            "It asks for the password, or reads it from standard input. A broker reads the file when it starts."
        },
        footer = {
            "",
            "Examples:",
            "  sluice passwd users.txt ops --admin",
            "  sluice passwd users.txt shop --publish 'orders/#' --subscribe 'prices/#'",
            "  sluice passwd users.txt sensor --publish 'weather/+' --token"
        })
final class PasswdCommand implements Callable<Integer> {
    @Parameters(index = "0", paramLabel = "FILE", description = "Made if it does not exist.")
    private Path file = Path.of("");

    @Parameters(index = "1", paramLabel = "USER")
    private String name = "";

    @Option(
            names = "--publish",
            paramLabel = "PATTERN",
            description = "Topics that the user may publish on. May be repeated.")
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

    @Option(
            names = "--keep-secret",
            description = "Change only the rights. Without any rights given, only the secret changes.")
    private boolean keepsSecret;

    @Option(names = "--delete", description = "Remove the user.")
    private boolean deletes;

    @Override
    public Integer call() throws IOException {
        Map<String, UsersFile.Account> accounts = Files.exists(file) ? UsersFile.read(file) : new LinkedHashMap<>();
        UsersFile.Account before = accounts.get(name);
        boolean hasRights = isAdmin || !publish.isEmpty() || !subscribe.isEmpty();
        if (Stream.of(makesToken, keepsSecret, deletes).filter(given -> given).count() > 1 || (deletes && hasRights)) {
            throw new Failure(
                    Failure.WRONG_CALL,
                    "give only one of --token, --keep-secret and --delete, and no rights with --delete");
        }
        if (before == null && (deletes || keepsSecret)) {
            throw new Failure(Failure.FAILED, file + " has no user '" + name + "'");
        }
        if (before == null && !hasRights) {
            throw new Failure(Failure.WRONG_CALL, "a new user needs rights: --publish, --subscribe or --admin");
        }
        User user = before != null && !hasRights
                ? before.user()
                : Failure.checking(() -> UsersFile.user(name, publish, subscribe, isAdmin));
        String token = makesToken ? Secret.newToken(name) : null;
        if (deletes) {
            accounts.remove(name);
        } else if (before != null && keepsSecret) {
            accounts.put(name, new UsersFile.Account(user, before.secret()));
        } else {
            String secret = token != null ? token : readPassword();
            accounts.put(name, new UsersFile.Account(user, Failure.checking(() -> Secret.of(secret))));
        }
        try {
            UsersFile.write(file, accounts.values());
        } catch (IOException e) {
            throw Failure.onFile("write", file.toString(), e);
        }
        new Stdout().write(token == null ? "" : token + "\n").flush();
        return 0;
    }

    @SuppressWarnings("SystemConsoleNull") // Before Java 22, that is how a terminal is told from a pipe.
    private String readPassword() throws IOException {
        Console console = System.console();
        if (console == null) {
            return requireNonNullElse(new BufferedReader(new InputStreamReader(System.in, UTF_8)).readLine(), "");
        }
        char[] password = console.readPassword("Password for %s: ", name);
        if (password == null || !Arrays.equals(password, console.readPassword("Again: "))) {
            throw new Failure(Failure.FAILED, "the passwords differ");
        }
        return new String(password);
    }
}
