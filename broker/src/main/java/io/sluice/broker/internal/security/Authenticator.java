package io.sluice.broker.internal.security;

import static java.util.Objects.requireNonNullElse;

import io.netty.util.concurrent.DefaultThreadFactory;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.client.internal.Credentials;
import io.sluice.core.internal.value.Texts;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Logs clients in. Costly checks run on threads of their own, and their outcomes are remembered. For any thread. */
public final class Authenticator implements AutoCloseable {
    private static final String WRONG = "the user, the password or the token is wrong";
    private static final int MAX_REMEMBERED = 4096;

    private final Users users;
    private final Clock clock;
    private final String pepper;
    private final ExecutorService threads =
            Executors.newCachedThreadPool(new DefaultThreadFactory("sluice-login", true));

    // A JWT takes a thousandth of a password's time, and must not wait behind those.
    private final LoginQueue passwords;
    private final LoginQueue jwts;

    /** By user, the digest of the password that was last right. */
    private final Map<String, ByteBuffer> right = new ConcurrentHashMap<>();

    /** So that devices which repeat an old password cost one check in all. */
    private final LruCache<ByteBuffer, Boolean> wrong = new LruCache<>(MAX_REMEMBERED);

    /** HTTP clients send their JWT with every request. */
    private final LruCache<ByteBuffer, Login> verified = new LruCache<>(MAX_REMEMBERED);

    private final SignIns signIns = new SignIns();

    public Authenticator(Users users, Clock clock) {
        this.users = users;
        this.clock = clock;
        this.pepper = users.isOpen() ? "" : Secret.random(32);
        int cores = Math.max(1, Runtime.getRuntime().availableProcessors() / 2);
        this.passwords = new LoginQueue(threads, cores, Duration.ofSeconds(1), clock);
        this.jwts = new LoginQueue(threads, cores, Duration.ZERO, clock);
    }

    /**
     * Fails with a {@link SluiceException} that does not say whether the user exists. {@link #current} must follow.
     *
     * @param certified the name in the client's verified certificate, which counts if there is no secret
     * @param isWanted false once the client has gone, which spares the hashing
     */
    public CompletableFuture<Login> logIn(
            Credentials given,
            Supplier<@Nullable String> certified,
            @Nullable InetAddress address,
            BooleanSupplier isWanted) {
        String secret = given.secret();
        if (users.isOpen()) {
            return CompletableFuture.completedFuture(Login.of(User.ANYONE, null));
        } else if (secret.isEmpty()) {
            UsersFile.Account account = users.account(requireNonNullElse(certified.get(), ""));
            return answer(
                    account == null ? null : Login.of(account.user(), null),
                    "this broker needs a user and a password, or a token");
        } else if (SignIns.isToken(secret)) {
            return answer(signIns.find(secret), "the sign-in has ended");
        } else if (users.takesJwts() && Jwts.looksLikeOne(secret)) {
            return checkJwt(secret, address);
        }
        String name = requireNonNullElse(Secret.userOfToken(secret), given.user());
        UsersFile.Account account = users.account(name);
        boolean hasToken = account != null && account.secret().isQuick();
        if (Secret.isQuickToken(secret)) {
            return answer(
                    account != null && hasToken && account.secret().matches(secret)
                            ? Login.of(account.user(), account.secret())
                            : null,
                    WRONG);
        }
        return checkPassword(name, hasToken ? null : account, secret, address, isWanted);
    }

    /** Whose login these were meant to be, or empty. A name that no user has is left out, since it may be a mistyped password. */
    public String claimedName(Credentials given) {
        return requireNonNullElse(
                Secret.userOfToken(given.secret()), users.account(given.user()) == null ? "" : given.user());
    }

    /** The login with its present rights. Throws {@link SluiceException} if it no longer holds. */
    public Login current(Login login) {
        if (login.expiresAtMillis != Login.NEVER && login.expiresAtMillis <= clock.currentTimeMillis()) {
            throw Login.refusal("the token has expired");
        }
        Login now = users.refresh(login);
        if (now == null) {
            throw Login.refusal("the login of '" + login.user.name() + "' has been revoked");
        }
        passwords.onOtherLogin();
        return now;
    }

    /** A token that stands for the login for some hours, so that a browser need not keep a password. */
    public String signIn(Login login) {
        return signIns.begin(login, clock.currentTimeMillis());
    }

    public void signOut(String token) {
        signIns.end(token);
    }

    /** The logins that wait for their check. */
    public int waiting() {
        return passwords.size() + jwts.size();
    }

    @Override
    public void close() {
        threads.shutdownNow();
    }

    private CompletableFuture<Login> checkJwt(String token, @Nullable InetAddress address) {
        ByteBuffer digest = digest(token);
        Login known = verified.get(digest);
        if (known != null && users.refresh(known) != null) {
            return CompletableFuture.completedFuture(known);
        }
        return jwts.submit(address, "", () -> {
            Login login = users.verify(token, clock.currentTimeMillis());
            boolean isListed = users.account(login.user.name()) != null;
            // With both, the token could reach the file's wider rights through a queue or a rule.
            if (isListed == (login.claims != null)) {
                throw Login.refusal(
                        isListed
                                ? "the JWT's subject has its rights from the users file, so the JWT may not have the claim sluice"
                                : "the JWT has no claim sluice with rights, and the users file does not have its subject");
            }
            verified.put(digest, login);
            return login;
        });
    }

    /** A name that has no password takes as long as any other to be refused. */
    private CompletableFuture<Login> checkPassword(
            String name,
            UsersFile.@Nullable Account account,
            String password,
            @Nullable InetAddress address,
            BooleanSupplier isWanted) {
        Secret secret = account == null ? Secret.NONE : account.secret();
        ByteBuffer digest = digest(name + "\0" + secret.stored() + "\0" + password);
        BooleanSupplier isKnown = () -> digest.equals(right.get(name)) || wrong.get(digest) != null;
        Supplier<@Nullable Login> outcome =
                () -> account != null && digest.equals(right.get(name)) ? Login.of(account.user(), secret) : null;
        if (isKnown.getAsBoolean()) {
            return answer(outcome.get(), WRONG);
        }
        // All unknown names share one count, or each made-up name would get a turn of its own.
        return passwords.submit(address, account == null ? "" : name, () -> {
            if (!isKnown.getAsBoolean() && isWanted.getAsBoolean()) {
                if (secret.matches(password)) {
                    right.put(name, digest);
                } else {
                    wrong.put(digest, true);
                }
            }
            return answer(outcome.get(), WRONG).join();
        });
    }

    private ByteBuffer digest(String secret) {
        return ByteBuffer.wrap(Texts.sha256(pepper + secret));
    }

    private static CompletableFuture<Login> answer(@Nullable Login login, String refusal) {
        return login != null
                ? CompletableFuture.completedFuture(login)
                : CompletableFuture.failedFuture(Login.refusal(refusal));
    }
}
