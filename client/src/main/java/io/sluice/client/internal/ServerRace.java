package io.sluice.client.internal;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One search for a server that works: when to try each, and when to give up. Attempts are staggered and overlap, so a silent
 * server delays the next only a little. It has no sockets and no clock, and times are as from {@link System#nanoTime}.
 */
public final class ServerRace {
    /** An attempt's head start on the next, and the pause before a server is tried again. */
    public static final long STAGGER_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    private static final class Entrant {
        long dueAt;
        boolean isInFlight;
        boolean hasRelayed;

        @Nullable
        SluiceException failure;

        boolean isUntried() {
            return !isInFlight && !hasRelayed && failure == null;
        }
    }

    private final Map<Address, Entrant> entrants = new LinkedHashMap<>();

    public ServerRace(Servers servers, long now) {
        for (Address server : servers.addresses()) {
            Entrant entrant = new Entrant();
            entrant.dueAt = now + entrants.size() * STAGGER_NANOS;
            entrants.put(server, entrant);
        }
    }

    /** The servers to try now. Report each one's outcome, unless it has won. */
    public synchronized List<Address> takeDue(long now) {
        List<Address> due = new ArrayList<>();
        entrants.forEach((server, entrant) -> {
            if (!entrant.isInFlight && entrant.dueAt - now <= 0) {
                entrant.isInFlight = true;
                due.add(server);
            }
        });
        return due;
    }

    /** {@link Long#MAX_VALUE} while every server is being tried. */
    public synchronized long nanosUntilDue(long now) {
        return entrants.values().stream()
                .filter(entrant -> !entrant.isInFlight)
                .mapToLong(entrant -> entrant.dueAt - now)
                .min()
                .orElse(Long.MAX_VALUE);
    }

    /**
     * Whether to keep a connection that this server has relayed. The first is given up, and the others get a head start, since
     * one of them should be the leader. If none has won by the time that this server relays again, that will do.
     */
    public synchronized boolean settlesForRelay(Address server, long now) {
        Entrant relay = requireNonNull(entrants.get(server));
        if (relay.hasRelayed || entrants.size() == 1) {
            return true;
        }
        relay.hasRelayed = true;
        relay.failure = null;
        pause(relay, now);
        entrants.values().stream().filter(other -> !other.hasRelayed).forEach(other -> other.dueAt = now);
        return false;
    }

    /**
     * Returns why the race is lost, or null while it goes on. It is lost when every server has failed, or one has refused the
     * login. Until then those that have failed are tried again, because one may be elected while a silent one is awaited.
     */
    public synchronized @Nullable SluiceException onFailure(Address server, SluiceException cause, long now) {
        if (cause.code() == Code.UNAUTHENTICATED) {
            return cause;
        }
        Entrant failed = requireNonNull(entrants.get(server));
        failed.hasRelayed = false;
        failed.failure = cause;
        pause(failed, now);
        entrants.values().stream().filter(Entrant::isUntried).findFirst().ifPresent(next -> next.dueAt = now);
        return entrants.values().stream().allMatch(entrant -> entrant.failure != null) ? causes(cause) : null;
    }

    /** One failure that names each server's cause. {@code otherwise} stands for those that have not failed yet. */
    public synchronized SluiceException causes(SluiceException otherwise) {
        Map<Address, SluiceException> causes = new LinkedHashMap<>();
        entrants.forEach((server, entrant) -> causes.put(server, requireNonNullElse(entrant.failure, otherwise)));
        if (causes.size() == 1) {
            return otherwise;
        }
        List<Code> codes =
                causes.values().stream().map(SluiceException::code).distinct().toList();
        return new SluiceException(
                codes.size() == 1 ? codes.get(0) : Code.DISCONNECTED,
                causes.values().stream().anyMatch(SluiceException::isRetryable),
                causes.entrySet().stream()
                        .map(cause -> cause.getKey() + " (" + cause.getValue().getMessage() + ")")
                        .collect(Collectors.joining(", ")));
    }

    private static void pause(Entrant entrant, long now) {
        entrant.isInFlight = false;
        entrant.dueAt = now + STAGGER_NANOS;
    }
}
