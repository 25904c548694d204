package io.sluice.broker.internal.security;

import static java.util.Objects.requireNonNull;

import io.sluice.core.internal.syntax.TopicPattern;
import io.sluice.core.internal.value.Texts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A line for each user, with tabs between: the name, the secret, and any of {@code admin}, {@code publish=P},
 * {@code subscribe=P} and the limits. Its users keep {@code {user}} as it is written.
 */
public final class UsersFile {
    public record Account(User user, Secret secret) {}

    private UsersFile() {}

    public static Map<String, Account> read(Path file) throws IOException {
        List<String> lines;
        try {
            lines = Files.readAllLines(file);
        } catch (IOException e) {
            throw new IOException(
                    "cannot read the users file " + file + ": "
                            + (Files.exists(file)
                                    ? "it is not readable UTF-8"
                                    : "no such file; 'sluice passwd' makes it"),
                    e);
        }
        Map<String, Account> accounts = new LinkedHashMap<>();
        for (int number = 1; number <= lines.size(); number++) {
            String line = lines.get(number - 1).replace("\uFEFF", "").strip();
            try {
                Account account = line.isEmpty() || line.startsWith("#") ? null : parse(line.split("\t+", -1));
                if (account != null && accounts.put(account.user().name(), account) != null) {
                    throw new IllegalArgumentException("the user is there twice");
                }
            } catch (IllegalArgumentException e) {
                throw new IOException(file + ":" + number + ": " + e.getMessage(), e);
            }
        }
        return accounts;
    }

    /** Replaces the file in one step. A new one is readable by its owner alone. */
    public static void write(Path file, Collection<Account> accounts) throws IOException {
        boolean exists = Files.exists(file);
        Path target = exists ? file.toRealPath() : file.toAbsolutePath();
        Path draft = Files.createTempFile(requireNonNull(target.getParent()), ".users", "");
        try {
            if (exists) {
                Files.copy(target, draft, StandardCopyOption.REPLACE_EXISTING, StandardCopyOption.COPY_ATTRIBUTES);
            }
            Files.write(draft, accounts.stream().map(UsersFile::format).toList());
            Files.move(draft, target, StandardCopyOption.ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(draft);
        }
    }

    /** Throws {@link IllegalArgumentException} for what a line could not hold. */
    public static User user(String name, List<String> publish, List<String> subscribe, boolean isAdmin) {
        if (!name.matches("[^#:\\s\\p{Cc}][^:\\s\\p{Cc}]{0,63}")) {
            throw new IllegalArgumentException(
                    "a user's name has 1 to 64 characters, no space or colon, and does not start with #");
        }
        User user = new User(name, patterns(publish), patterns(subscribe), isAdmin);
        User unused = user.resolved();
        return user;
    }

    /** The user that has these cells after its secret. Throws {@link IllegalArgumentException} for a bad one. */
    public static User user(String name, List<String> cells) {
        UserLimits limits = UserLimits.NONE;
        for (String cell : cells) {
            if (cell.matches("(max|when)-[^=]*=.*")) {
                limits = limits.with(cell.substring(0, cell.indexOf('=')), cell.substring(cell.indexOf('=') + 1));
            } else if (!cell.matches("admin|(publish|subscribe)=.*")) {
                throw badLine("'" + Texts.abbreviate(cell, 12) + "' is no right or limit; ");
            }
        }
        return user(name, after("publish=", cells), after("subscribe=", cells), cells.contains("admin"))
                .withLimits(limits);
    }

    /** The opposite of {@link #user(String, List)}. */
    public static List<String> cellsOf(User user) {
        List<String> cells = new ArrayList<>(user.isAdmin() ? List.of("admin") : List.of());
        user.mayPublish().forEach(pattern -> cells.add("publish=" + pattern));
        user.maySubscribe().forEach(pattern -> cells.add("subscribe=" + pattern));
        cells.addAll(user.limits().format());
        return cells;
    }

    private static List<TopicPattern> patterns(List<String> written) {
        if (written.stream()
                .anyMatch(pattern ->
                        pattern.chars().anyMatch(Character::isISOControl) || !pattern.equals(pattern.strip()))) {
            throw new IllegalArgumentException(
                    "a right's pattern has no control characters, and no space at either end");
        }
        return written.stream().map(TopicPattern::parse).toList();
    }

    private static Account parse(String[] cells) {
        if (cells.length < 2) {
            throw badLine("");
        }
        return new Account(user(cells[0], Stream.of(cells).skip(2).toList()), new Secret(cells[1]));
    }

    private static IllegalArgumentException badLine(String cause) {
        return new IllegalArgumentException(
                cause
                        + "a line is a name, a secret, and any of admin, publish=PATTERN, subscribe=PATTERN and limits like max-rate=100, with tabs between");
    }

    private static List<String> after(String prefix, List<String> rights) {
        return rights.stream()
                .filter(right -> right.startsWith(prefix))
                .map(right -> right.substring(prefix.length()))
                .toList();
    }

    private static String format(Account account) {
        return Stream.concat(
                        Stream.of(account.user().name(), account.secret().stored()), cellsOf(account.user()).stream())
                .collect(Collectors.joining("\t"));
    }
}
