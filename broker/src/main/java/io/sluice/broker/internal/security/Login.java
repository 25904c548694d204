package io.sluice.broker.internal.security;

import com.nimbusds.jose.jwk.JWK;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import org.jspecify.annotations.Nullable;

/** Who a client has proved to be, and by what. {@link Users#refresh} says whether that still holds. */
public final class Login {
    /** {@code namesReading} is false for a token that is only for publishing. */
    public record Claims(long issuedAtMillis, boolean namesReading) {}

    public static final long NEVER = Long.MAX_VALUE;

    public final User user;
    public final long expiresAtMillis;

    /** Null unless its rights are a JWT's claims, and not the users file's. */
    public final @Nullable Claims claims;

    /** The hash that its password or token matched, if it gave one. */
    final @Nullable Secret secret;

    /** The key that its JWT was signed with, if it gave one. */
    final @Nullable JWK key;

    Login(User user, long expiresAtMillis, @Nullable Claims claims, @Nullable Secret secret, @Nullable JWK key) {
        this.user = user;
        this.expiresAtMillis = expiresAtMillis;
        this.claims = claims;
        this.secret = secret;
        this.key = key;
    }

    static Login of(User user, @Nullable Secret secret) {
        return new Login(user, NEVER, null, secret, null);
    }

    Login as(User changed) {
        return changed.equals(user) ? this : new Login(changed, expiresAtMillis, claims, secret, key);
    }

    Login endingBy(long millis) {
        return new Login(user, Math.min(millis, expiresAtMillis), claims, secret, key);
    }

    static SluiceException refusal(String reason) {
        return new SluiceException(Code.UNAUTHENTICATED, false, reason);
    }
}
