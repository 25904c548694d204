package io.sluice.broker.internal.server;

import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The broker's certificate, in PEM files.
 *
 * @param clientAuthorities null if clients are not asked for certificates
 */
public record TlsFiles(Path certificate, Path key, @Nullable Path clientAuthorities) {
    List<Path> all() {
        return Stream.of(certificate, key, clientAuthorities)
                .filter(Objects::nonNull)
                .toList();
    }
}
