package io.sluice.broker.internal.server;

import io.sluice.broker.internal.replication.ClusterSettings;
import io.sluice.broker.internal.security.JwtSettings;
import io.sluice.broker.internal.security.PostTargets;
import io.sluice.broker.internal.security.SignedTopics;
import io.sluice.core.internal.match.EngineProvider;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * All that a broker is started with.
 *
 * @param hosts the names by which web clients may call it
 * @param origins the origins whose pages may use it
 */
public record ServerSettings(
        String bind,
        List<Port> ports,
        @Nullable TlsFiles tls,
        TrustedProxies proxies,
        Set<String> hosts,
        Set<String> origins,
        SignedTopics signedTopics,
        PostTargets postTargets,
        EngineProvider engine,
        int threads,
        Path data,
        @Nullable Path usersFile,
        @Nullable JwtSettings jwt,
        long recentEventBytes,
        CoreSettings core,
        @Nullable ClusterSettings cluster) {}
