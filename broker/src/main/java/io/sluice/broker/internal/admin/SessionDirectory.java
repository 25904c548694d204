package io.sluice.broker.internal.admin;

import io.sluice.broker.internal.security.User;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The sessions that outlast their connections, as the protocol that keeps them shows them to operators. For any thread. */
public interface SessionDirectory {
    /**
     * One session.
     *
     * @param offlineMillis null while it is connected
     * @param expiresInMillis null while it is connected, and if it never expires
     * @param queues those that hold its backlog
     */
    record Entry(
            String clientId,
            String user,
            @Nullable Long offlineMillis,
            @Nullable Long expiresInMillis,
            int subscriptions,
            List<String> queues) {}

    /** Those that the user may see, in the order of their client ids, from the first after {@code after}. */
    Stream<Entry> list(User viewer, String after);

    /** Ends an offline session, with its backlog. A refusal is a {@link SluiceException}, thrown or in the future. */
    CompletableFuture<?> delete(User user, String clientId);

    /** How many are connected, and how many offline, under those words. */
    Map<String, Long> counts();
}
