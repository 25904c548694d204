package io.sluice.broker.internal.security;

import static java.util.Objects.requireNonNullElse;

import com.nimbusds.jose.jwk.JWK;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.SignedJWT;
import io.sluice.core.internal.value.Texts;
import java.text.ParseException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Date;
import java.util.List;
import java.util.Map;

/** Turns a JWT into a login. */
final class Jwts {
    /** The claim that holds the rights and the limits. */
    private static final String CLAIM = "sluice";

    private static final int MAX_CHARACTERS = 16 << 10;

    /** An issuer's clock may be this far ahead. */
    private static final long SKEW_MILLIS = 60_000;

    private Jwts() {}

    /** A JWT's header is a JSON object in base64url. */
    static boolean looksLikeOne(String secret) {
        return secret.startsWith("ey") && secret.chars().filter(c -> c == '.').count() == 2;
    }

    /**
     * Throws {@link SluiceException}, with the cause, for a token that is not accepted. The caller checks its expiry, and
     * gives rights to a login that has none of its own.
     */
    @SuppressWarnings("JavaUtilDate") // Nimbus has no other type.
    static Login verify(String text, JwtKeys keys, JwtSettings settings, long nowMillis) {
        if (text.length() > MAX_CHARACTERS) {
            throw Login.refusal("a JWT has at most " + MAX_CHARACTERS + " characters");
        }
        try {
            SignedJWT token = SignedJWT.parse(text);
            JWK key = keys.signerOf(token);
            check(key != null, "is not signed with one of the broker's keys, by that key's algorithm");
            JWTClaimsSet claims = token.getJWTClaimsSet();
            check(claims.getSubject() != null && claims.getExpirationTime() != null, "needs the claims sub and exp");
            check(
                    claims.getNotBeforeTime() == null
                            || claims.getNotBeforeTime().getTime() <= nowMillis + SKEW_MILLIS,
                    "is not valid yet");
            check(
                    settings.issuer() == null || settings.issuer().equals(claims.getIssuer()),
                    "is from another issuer (jwt-issuer)");
            check(
                    settings.audience() == null
                            ? claims.getAudience().isEmpty()
                            : claims.getAudience().contains(settings.audience()),
                    "is for another audience (jwt-audience)");
            Map<String, Object> rights = claims.getJSONObjectClaim(CLAIM);
            User user = UsersFile.user(claims.getSubject(), rights == null ? List.of() : cellsOf(rights))
                    .resolved();
            Date issued = requireNonNullElse(claims.getIssueTime(), claims.getExpirationTime());
            Login.Claims own = rights == null
                    ? null
                    : new Login.Claims(issued.getTime(), rights.containsKey("subscribe") || user.isAdmin());
            return new Login(user, claims.getExpirationTime().getTime(), own, null, key);
        } catch (ParseException | IllegalArgumentException e) {
            throw Login.refusal("the JWT is not valid: " + Texts.abbreviate(String.valueOf(e.getMessage()), 300));
        }
    }

    /** The claim's members are those of a line in the users file. */
    private static List<String> cellsOf(Map<String, Object> rights) {
        List<String> cells = new ArrayList<>();
        rights.forEach((name, value) -> {
            if (name.equals("admin") && value instanceof Boolean isAdmin) {
                cells.addAll(isAdmin ? List.of(name) : List.of());
            } else if (name.matches("publish|subscribe|(max|when)-[a-z]+")) {
                List<?> items = value instanceof List<?> list ? list : Collections.singletonList(value);
                if (!items.stream().allMatch(item -> item instanceof String || item instanceof Long)) {
                    throw new IllegalArgumentException(CLAIM + "." + name + " holds texts or whole numbers");
                }
                items.forEach(item -> cells.add(name + "=" + item));
            } else {
                throw new IllegalArgumentException("the claim " + CLAIM
                        + " takes publish, subscribe, admin (true or false) and limits like max-rate; not this "
                        + name);
            }
        });
        return cells;
    }

    private static void check(boolean holds, String fault) {
        if (!holds) {
            throw Login.refusal("the JWT " + fault);
        }
    }
}
