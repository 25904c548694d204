package io.sluice.broker.internal.security;

import static java.util.Objects.requireNonNull;

import io.sluice.core.internal.value.Texts;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Who the users are now: those of the users file, and the subjects of JWTs. For any thread. */
public final class Users {
    /** What the users file held when it was last read. {@code devices} are the users with {@code {user}} in a right. */
    private record Loaded(
            NavigableMap<String, UsersFile.Account> inOrder,
            Map<String, UsersFile.Account> accounts,
            Set<String> devices) {}

    private final @Nullable Path file;
    private final @Nullable JwtSettings jwt;

    /** The rights from their last JWTs, for the queues, sets and rules that work while their owner is away. */
    private final Map<String, User> subjects = new ConcurrentHashMap<>();

    private volatile Loaded loaded;
    private volatile JwtKeys keys;

    /** With neither, the broker is open to anyone. */
    public Users(@Nullable Path file, @Nullable JwtSettings jwt) throws IOException {
        this.file = file;
        this.jwt = jwt;
        this.loaded = read(file);
        this.keys = jwt == null ? JwtKeys.NONE : JwtKeys.read(jwt.keys());
    }

    public boolean isOpen() {
        return file == null && jwt == null;
    }

    /** As {@link #reloadFile}, for the JWTs' keys. */
    public String reloadKeys() throws IOException {
        keys = JwtKeys.read(requireNonNull(jwt).keys());
        return keys.size() + " in all";
    }

    /** Reads the users file again, and says what has changed. If it throws, nothing has. */
    public synchronized String reloadFile() throws IOException {
        Map<String, UsersFile.Account> before = loaded.accounts;
        loaded = read(file);
        Map<String, UsersFile.Account> after = loaded.accounts;
        return Stream.of(
                        describe("added", after.keySet().stream().filter(name -> !before.containsKey(name))),
                        describe(
                                "changed",
                                after.keySet().stream()
                                        .filter(name -> before.containsKey(name)
                                                && !Objects.equals(before.get(name), after.get(name)))),
                        describe("removed", before.keySet().stream().filter(name -> !after.containsKey(name))))
                .collect(Collectors.joining(", "));
    }

    /** The rights that go with something stored under that owner. */
    public User named(String owner) {
        if (owner.isEmpty() || isOpen()) {
            return User.ANYONE;
        }
        if (owner.equals(User.BRIDGES.name())) {
            return User.BRIDGES;
        }
        UsersFile.Account account = account(owner);
        return account != null ? account.user() : subjects.getOrDefault(owner, User.NOBODY);
    }

    /** Whether that is a user whose rights go by its name, so that the name is reserved as its client id too. */
    public boolean isDevice(String name) {
        return loaded.devices.contains(name);
    }

    /** In the order of their names, from the first after {@code after}. */
    public Stream<User> list(String after) {
        Loaded now = loaded;
        Stream<User> listed =
                now.inOrder.tailMap(after, false).values().stream().map(UsersFile.Account::user);
        return subjects.isEmpty()
                ? listed
                : Stream.concat(
                                listed,
                                subjects.values().stream()
                                        .filter(user -> user.name().compareTo(after) > 0
                                                && !now.accounts.containsKey(user.name())))
                        .sorted(Comparator.comparing(User::name));
    }

    /** The login with the rights that it has now. Null if its user, its secret or its key has gone. */
    public @Nullable Login refresh(Login login) {
        Loaded now = loaded;
        if (login.key != null && !keys.contains(login.key)) {
            return null;
        }
        if (isOpen() || login.claims != null) {
            return now.accounts.containsKey(login.user.name()) ? null : login;
        }
        UsersFile.Account account = now.accounts.get(login.user.name());
        return account == null || (login.secret != null && !login.secret.equals(account.secret()))
                ? null
                : login.as(account.user());
    }

    /** The rights that are kept for a JWT's subject, or null. */
    public @Nullable User subject(String name) {
        return subjects.get(name);
    }

    /** With null, forgets them. A broker that takes no JWTs keeps none. */
    public void setSubject(String name, @Nullable User rights) {
        if (rights == null || jwt == null) {
            subjects.remove(name);
        } else {
            subjects.put(name, rights);
        }
    }

    public void forgetSubjects() {
        subjects.clear();
    }

    UsersFile.@Nullable Account account(String name) {
        return loaded.accounts.get(name);
    }

    boolean takesJwts() {
        return jwt != null;
    }

    /** As {@link Jwts#verify}. */
    Login verify(String token, long nowMillis) {
        return Jwts.verify(token, keys, requireNonNull(jwt), nowMillis);
    }

    private static Loaded read(@Nullable Path file) throws IOException {
        Map<String, UsersFile.Account> accounts = new HashMap<>(file == null ? Map.of() : UsersFile.read(file));
        Set<String> devices = new HashSet<>();
        accounts.replaceAll((name, account) -> {
            User resolved = account.user().resolved();
            if (!resolved.equals(account.user())) {
                devices.add(name);
            }
            return new UsersFile.Account(resolved, account.secret());
        });
        return new Loaded(new TreeMap<>(accounts), accounts, devices);
    }

    private static String describe(String change, Stream<String> names) {
        List<String> all = names.sorted().toList();
        return all.size() + " " + change
                + (all.isEmpty() ? "" : " (" + Texts.abbreviate(String.join(" ", all), 100) + ")");
    }
}
