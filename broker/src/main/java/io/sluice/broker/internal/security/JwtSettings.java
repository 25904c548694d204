package io.sluice.broker.internal.security;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Which JWTs are accepted.
 *
 * @param issuer what {@code iss} must be; null for anything
 * @param audience what {@code aud} must include; null if a token may have none
 */
public record JwtSettings(
        Path keys, @Nullable String issuer, @Nullable String audience) {}
