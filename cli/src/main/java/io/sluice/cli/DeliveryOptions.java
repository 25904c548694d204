package io.sluice.cli;

import static java.util.Objects.requireNonNull;

import io.sluice.client.SluiceClient;
import io.sluice.client.SubscribeOptions;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of {@code sub} that say what becomes of the events that it is not there for, or too slow for. */
final class DeliveryOptions {
    @Option(
            names = "--name",
            paramLabel = "NAME",
            description = "Subscribe durably: the broker keeps the events until they have been written out.")
    private @Nullable String name;

    @Option(
            names = "--group",
            paramLabel = "NAME",
            description = "Join a queue group, which is durable. Each event goes to one member.")
    private @Nullable String group;

    @Option(
            names = "--queue",
            paramLabel = "NAME",
            description = "Consume a queue that exists, and change nothing of its definition.")
    private @Nullable String queue;

    @Option(
            names = "--window",
            paramLabel = "N",
            description = "Unacknowledged events at a time. Default: 4096 with --name, 16 with --group.")
    private @Nullable Integer window;

    @Option(
            names = "--from",
            paramLabel = "START",
            description =
                    "Replay first, from earliest, an offset, a time like 2026-03-01T09:00:00Z, or an age like 15min.")
    private @Nullable String from;

    @Option(
            names = "--until",
            paramLabel = "END",
            description = "With --from: exit after now, an offset, a time or an age.")
    private @Nullable String until;

    @Option(names = "--last-values", description = "Start with the last event that the broker keeps for each key.")
    private boolean lastValues;

    @Option(
            names = "--drop-oldest",
            description = "When too slow, miss the oldest events instead of being disconnected.")
    private boolean dropOldest;

    @Option(
            names = "--keep-newest",
            paramLabel = "FIELD",
            description = "When too slow, get only the newest event for each value of this field.")
    private @Nullable String keepNewest;

    /** Whether events must be acknowledged. */
    boolean isNamed() {
        return name != null || group != null || queue != null;
    }

    @Nullable
    String durableName() {
        return name;
    }

    @Nullable
    String queue() {
        return queue;
    }

    boolean hasEnd() {
        return until != null;
    }

    /** Null for an ordinary subscription. Throws {@link IllegalArgumentException} for a wrong call. */
    @Nullable
    SubscribeOptions storage() {
        if (Stream.of(name, group, queue, from).filter(Objects::nonNull).count() + (lastValues ? 1 : 0) > 1) {
            throw new IllegalArgumentException("give only one of --name, --group, --queue, --from and --last-values");
        }
        if (until != null && from == null) {
            throw new IllegalArgumentException("--until goes with --from");
        }
        if (isNamed()) {
            SubscribeOptions named = name != null
                    ? SubscribeOptions.durable(name)
                    : group != null ? SubscribeOptions.group(group) : SubscribeOptions.queue(requireNonNull(queue));
            return (window == null ? named : named.window(window)).manualAck();
        }
        if (window != null) {
            throw new IllegalArgumentException("--window goes with --name, --group or --queue");
        }
        return from != null ? replay(from, until) : lastValues ? SubscribeOptions.lastValues() : null;
    }

    /** Throws {@link IllegalArgumentException} for a wrong call. */
    SluiceClient.Builder whenSlow(SluiceClient.Builder client) {
        if ((dropOldest ? 1 : 0) + (keepNewest != null ? 1 : 0) + (isNamed() ? 1 : 0) > 1) {
            throw new IllegalArgumentException(
                    "--drop-oldest and --keep-newest go neither together nor with --name, --group or --queue, which miss nothing");
        }
        return dropOldest
                ? client.dropOldestWhenSlow()
                : keepNewest != null ? client.keepNewestWhenSlow(keepNewest) : client;
    }

    /** Throws {@link IllegalArgumentException} unless the texts are those of --from and --until. */
    static SubscribeOptions replay(String start, @Nullable String until) {
        SubscribeOptions replay = Moments.position(
                "--from",
                "earliest",
                start,
                SubscribeOptions::fromEarliest,
                SubscribeOptions::fromOffset,
                SubscribeOptions::fromTime);
        return until == null
                ? replay
                : Moments.position("--until", "now", until, replay::untilNow, replay::untilOffset, replay::untilTime);
    }
}
