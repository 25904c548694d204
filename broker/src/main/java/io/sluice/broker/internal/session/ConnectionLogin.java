package io.sluice.broker.internal.session;

import static java.util.Objects.requireNonNull;

import io.netty.channel.Channel;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.runtime.SerialExecutor;
import io.sluice.broker.internal.security.Authenticator;
import io.sluice.broker.internal.security.Login;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.security.UserLimit;
import io.sluice.broker.internal.security.UserLimits;
import io.sluice.broker.internal.security.UserQuotas;
import io.sluice.client.internal.Credentials;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A connection's login, for as long as it holds: its place within its user's limit, and its expiry. It belongs to the connection's thread. */
final class ConnectionLogin {
    private final Authenticator authenticator;
    private final UserQuotas quotas;
    private final SubjectRights subjects;
    private final ClientSession session;
    private final Clock clock;
    private final SerialExecutor executor;

    /** Must lead to {@link #recheck}, and end the connection if that throws. */
    private final Runnable onExpiry;

    private @Nullable Login login;
    private @Nullable Future<?> expiry;

    ConnectionLogin(ConnectionServices services, ClientSession session, SerialExecutor executor, Runnable onExpiry) {
        this.authenticator = services.authenticator();
        this.quotas = services.userQuotas();
        this.subjects = services.subjects();
        this.clock = services.clock();
        this.session = session;
        this.executor = executor;
        this.onExpiry = onExpiry;
    }

    /** As {@link Authenticator#logIn}. */
    CompletableFuture<Login> check(Credentials credentials, Channel channel) {
        return authenticator.logIn(
                credentials,
                () -> ClientCertificates.commonName(channel),
                ClientAddress.hostOf(channel),
                channel::isActive);
    }

    /**
     * Gives the session its user. Throws {@link SluiceException} if the login no longer holds, or the user has too many connections.
     *
     * @param replacesOne whether another connection of that user is about to end in favour of this
     */
    void begin(Login checked, Predicate<User> replacesOne) {
        end();
        Login current = authenticator.current(checked);
        User user = current.user;
        session.setUser(user);
        if (user.limits().get(UserLimit.CONNECTIONS) != UserLimits.UNLIMITED && replacesOne.test(user)) {
            quotas.add(user.name(), UserLimit.CONNECTIONS, 1);
        } else {
            quotas.reserve(user, UserLimit.CONNECTIONS, 1);
        }
        login = current;
        if (current.claims != null) {
            subjects.remember(user, current.claims);
        }
        startTimer(current);
    }

    /** As {@link Authenticator#claimedName}. */
    String claimedName(Credentials credentials) {
        return authenticator.claimedName(credentials);
    }

    Login get() {
        return requireNonNull(login);
    }

    /** Applies the rights that the login has now. Throws {@link SluiceException} if the connection must end. */
    void recheck() {
        if (login != null) {
            Login current = authenticator.current(login);
            if (!current.user.equals(login.user)) {
                session.changeRights(current.user);
            }
            login = current;
            // The timer may have run out a little before the wall clock did.
            startTimer(current);
        }
    }

    void end() {
        if (login != null) {
            quotas.add(login.user.name(), UserLimit.CONNECTIONS, -1);
            login = null;
            stopTimer();
        }
    }

    private void startTimer(Login current) {
        stopTimer();
        if (current.expiresAtMillis != Login.NEVER) {
            expiry = executor.schedule(onExpiry, current.expiresAtMillis - clock.currentTimeMillis());
        }
    }

    private void stopTimer() {
        if (expiry != null) {
            expiry.cancel(false);
            expiry = null;
        }
    }
}
