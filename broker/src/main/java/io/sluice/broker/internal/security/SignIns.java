package io.sluice.broker.internal.security;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The console's sessions. They are kept in memory, so a restart ends them. For any thread. */
final class SignIns {
    private static final String PREFIX = "sluice-session_";
    private static final long LIFETIME_MILLIS = TimeUnit.HOURS.toMillis(12);

    // Beyond either, the oldest ends. One user alone cannot push the others out.
    private static final int MAX_PER_USER = 32;
    private static final int MAX_IN_ALL = 4096;

    /** By the hash of their tokens, oldest first. */
    private final Map<Secret, Login> logins = new LinkedHashMap<>();

    static boolean isToken(String secret) {
        return secret.startsWith(PREFIX);
    }

    synchronized String begin(Login login, long nowMillis) {
        List<Secret> own = logins.entrySet().stream()
                .filter(each -> each.getValue().user.name().equals(login.user.name()))
                .map(Map.Entry::getKey)
                .toList();
        if (own.size() >= MAX_PER_USER) {
            logins.remove(own.get(0));
        } else if (logins.size() >= MAX_IN_ALL) {
            logins.remove(logins.keySet().iterator().next());
        }
        String token = PREFIX + Secret.random(32);
        logins.put(Secret.ofToken(token), login.endingBy(nowMillis + LIFETIME_MILLIS));
        return token;
    }

    synchronized @Nullable Login find(String token) {
        return logins.get(Secret.ofToken(token));
    }

    synchronized void end(String token) {
        logins.remove(Secret.ofToken(token));
    }
}
