package io.sluice.broker.internal.security;

import static java.util.Objects.requireNonNullElse;

import io.netty.util.concurrent.DefaultThreadFactory;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.Credentials;
import io.sluice.core.internal.value.Texts;
import java.io.IOException;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Logs clients in. Hashing is slow by design, so it has a thread of its own, and a secret that was right is remembered. */
public final class Users implements AutoCloseable {
    private static final int MAX_WAITING = 256;

    /** Null for a broker that is open to anyone. */
    private final @Nullable Map<String, UsersFile.Account> accounts;

    private final Map<String, byte[]> remembered = new ConcurrentHashMap<>();
    private final String pepper;
    private final ThreadPoolExecutor hashing = new ThreadPoolExecutor(
            1, 1, 0, TimeUnit.SECONDS, new ArrayBlockingQueue<>(MAX_WAITING), new DefaultThreadFactory("sluice-login"));

    public Users(@Nullable Path file) throws IOException {
        this.accounts = file == null ? null : UsersFile.read(file);
        this.pepper = file == null ? "" : Secret.random(32);
    }

    public boolean isOpen() {
        return accounts == null;
    }

    /** The rights that go with something stored under that owner. */
    public User named(String owner) {
        if (accounts == null || owner.isEmpty()) {
            return User.ANYONE;
        }
        UsersFile.Account account = accounts.get(owner);
        return account == null ? User.NOBODY : account.user();
    }

    /**
     * Fails with a {@link SluiceException} that does not say whether the user exists.
     *
     * @param certified the name in the client's verified certificate, which counts if there is no secret
     * @param isWanted false once the client has gone, which spares the hashing
     */
    public CompletableFuture<User> logIn(Credentials given, @Nullable String certified, BooleanSupplier isWanted) {
        if (accounts == null) {
            return CompletableFuture.completedFuture(User.ANYONE);
        }
        if (given.secret().isEmpty()) {
            UsersFile.Account account = certified == null ? null : accounts.get(certified);
            return account != null
                    ? CompletableFuture.completedFuture(account.user())
                    : CompletableFuture.failedFuture(refusal("this broker needs a user and a password, or a token"));
        }
        UsersFile.Account account = accounts.get(requireNonNullElse(Secret.userOfToken(given.secret()), given.user()));
        byte[] digest = digest(given.secret());
        if (account != null && isRemembered(account, digest)) {
            return CompletableFuture.completedFuture(account.user());
        }
        try {
            return CompletableFuture.supplyAsync(() -> verify(account, given.secret(), digest, isWanted), hashing);
        } catch (RejectedExecutionException e) {
            return CompletableFuture.failedFuture(new SluiceException(
                    Code.LIMIT_REACHED, true, "more than " + MAX_WAITING + " logins are waiting; try again"));
        }
    }

    @Override
    public void close() {
        hashing.shutdownNow();
    }

    private User verify(UsersFile.@Nullable Account account, String secret, byte[] digest, BooleanSupplier isWanted) {
        boolean isRight = (account != null && isRemembered(account, digest))
                || (isWanted.getAsBoolean() && (account == null ? Secret.NONE : account.secret()).matches(secret));
        if (!isRight || account == null) {
            throw refusal("the user, the password or the token is wrong");
        }
        remembered.put(account.user().name(), digest);
        return account.user();
    }

    private boolean isRemembered(UsersFile.Account account, byte[] digest) {
        return MessageDigest.isEqual(digest, remembered.get(account.user().name()));
    }

    private byte[] digest(String secret) {
        return Texts.sha256(pepper + secret);
    }

    private static SluiceException refusal(String reason) {
        return new SluiceException(Code.UNAUTHENTICATED, false, reason);
    }
}
