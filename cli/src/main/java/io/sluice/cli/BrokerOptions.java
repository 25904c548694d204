package io.sluice.cli;

import io.sluice.broker.Broker;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Option;

/** The broker's settings other than its engine. Each is also a key of the {@link ConfigFile}. */
final class BrokerOptions {
    @Option(names = "--bind", paramLabel = "HOST", description = "The address to listen on. Default: 127.0.0.1.")
    private @Nullable String bind;

    @Option(names = "--port", paramLabel = "PORT", description = "May be repeated; 0 takes a free one. Default: 7373.")
    private int @Nullable [] ports;

    @Option(
            names = "--data",
            paramLabel = "DIR",
            description = "Made when there is something to keep. Default: ./sluice-data.")
    private @Nullable Path data;

    @Option(
            names = "--retain",
            paramLabel = "PATTERN=BOUND",
            description =
                    "Keep these topics for replay, by age, size or both, as in 'orders/#=24h' or 'logs/#=7d,10g'. May be repeated.")
    private List<String> retain = new ArrayList<>();

    @Option(
            names = "--keep-last",
            paramLabel = "PATTERN=FIELD",
            description = "Keep the last event for each value of the field, as in 'prices/#=symbol'. May be repeated.")
    private List<String> keepLast = new ArrayList<>();

    @Option(
            names = "--sync-interval",
            paramLabel = "TIME",
            converter = Quantities.Seconds.class,
            description =
                    "Acknowledge stored events before they are synced, and sync this often. By default the sync comes first.")
    private @Nullable Duration syncInterval;

    @Option(
            names = "--ack-timeout",
            paramLabel = "TIME",
            converter = Quantities.Seconds.class,
            description = "How long a group's member may keep an event. Default: 30s.")
    private @Nullable Duration ackTimeout;

    @Option(
            names = "--max-tries",
            paramLabel = "N",
            description = "Failures in a group before an event goes to dead-letter/GROUP. Default: 5.")
    private @Nullable Integer maxTries;

    @Option(
            names = "--repeat-window",
            paramLabel = "TIME",
            converter = Quantities.Seconds.class,
            description = "How long a publisher may be away and still have its repeats dropped. Default: 24h.")
    private @Nullable Duration repeatWindow;

    @Option(
            names = "--max-session-expiry",
            paramLabel = "TIME",
            converter = Quantities.Seconds.class,
            description = "End an MQTT session that has been offline for this long. Default: as its client asks.")
    private @Nullable Duration maxSessionExpiry;

    @Option(
            names = "--rule-idle",
            paramLabel = "TIME",
            converter = Quantities.Seconds.class,
            description = "After this long with no event, a rule's watermark moves on by the clock. Default: 1min.")
    private @Nullable Duration ruleIdle;

    @Option(names = "--max-rules", paramLabel = "N", description = "Default: 100000.")
    private @Nullable Integer maxRules;

    @Option(
            names = "--max-rule-keys",
            paramLabel = "N",
            description = "The keys that one rule may hold. Default: 100000000.")
    private @Nullable Long maxRuleKeys;

    @Option(
            names = "--max-rule-state",
            paramLabel = "SIZE",
            converter = Quantities.Size.class,
            description = "The state that one rule may hold, on disk. Default: 16g.")
    private @Nullable Long maxRuleState;

    @Option(names = "--max-connections", paramLabel = "N", description = "Default: 50000.")
    private @Nullable Integer maxConnections;

    @Option(names = "--max-subscriptions", paramLabel = "N", description = "Default: one for every 512 bytes of heap.")
    private @Nullable Long maxSubscriptions;

    @Option(
            names = "--subscription-memory",
            paramLabel = "SIZE",
            converter = Quantities.Size.class,
            description = "For subscriptions, connections and sessions. Default: half the heap.")
    private @Nullable Long subscriptionMemory;

    @Option(
            names = "--max-filter",
            paramLabel = "SIZE",
            converter = Quantities.Size.class,
            description = "The longest filter. Default: 1m.")
    private @Nullable Long maxFilter;

    @Option(
            names = "--max-unindexed-cost",
            paramLabel = "N",
            description =
                    "About how many fields, constants and operators one connection may have tried on every event. Default: 100000.")
    private @Nullable Long maxUnindexedCost;

    @Option(
            names = "--max-frame",
            paramLabel = "SIZE",
            converter = Quantities.Size.class,
            description = "The largest frame, which bounds an event. Default: 8m.")
    private @Nullable Long maxFrame;

    @Option(
            names = "--subscriber-buffer",
            paramLabel = "SIZE",
            converter = Quantities.Size.class,
            description = "What may wait for one connection before its publishers are held. Default: 8m.")
    private @Nullable Long subscriberBuffer;

    @Option(
            names = "--total-buffer",
            paramLabel = "SIZE",
            converter = Quantities.Size.class,
            description = "The same for all connections together. Default: a quarter of the heap.")
    private @Nullable Long totalBuffer;

    @Option(
            names = "--drain-timeout",
            paramLabel = "TIME",
            converter = Quantities.Seconds.class,
            description =
                    "Disconnect a subscriber whose full buffer has not drained by half in this time. Default: 2s.")
    private @Nullable Duration drainTimeout;

    @Option(
            names = "--max-hold",
            paramLabel = "TIME",
            converter = Quantities.Seconds.class,
            description = "Disconnect one that has held publishers for this much of a minute. Default: 20s.")
    private @Nullable Duration maxHold;

    @Option(
            names = "--max-backlog",
            paramLabel = "SIZE",
            converter = Quantities.Size.class,
            description = "What one durable subscription or group may hold. Default: 4g.")
    private @Nullable Long maxBacklog;

    @Option(
            names = "--max-data",
            paramLabel = "SIZE",
            converter = Quantities.Size.class,
            description = "Store no more once the data folder is this large. Default: 1t.")
    private @Nullable Long maxData;

    @Option(
            names = "--min-free",
            paramLabel = "SIZE",
            converter = Quantities.Size.class,
            description = "Store no more while the disk has less than this free. Default: 128m.")
    private @Nullable Long minFree;

    @Option(
            names = "--recent-events",
            paramLabel = "SIZE",
            converter = Quantities.Size.class,
            description =
                    "Memory for copies of recent events, by which filters are diagnosed; 0 keeps none. Default: 4m.")
    private @Nullable Long recentEvents;

    /** Throws {@link IllegalArgumentException} for a bad value. */
    Broker.Builder settings() {
        Broker.Builder settings = Broker.builder();
        set(bind, settings::bind);
        set(ports, settings::port);
        set(data, settings::data);
        retain.forEach(rule -> retain(rule, settings));
        for (String rule : keepLast) {
            int split = split(rule, "--keep-last", "prices/#=symbol");
            settings.keepLast(rule.substring(0, split).strip(), rule.substring(split + 1));
        }
        set(syncInterval, settings::syncInterval);
        set(ackTimeout, settings::ackTimeout);
        set(maxTries, settings::maxTries);
        set(repeatWindow, settings::repeatWindow);
        set(maxSessionExpiry, settings::maxSessionExpiry);
        set(ruleIdle, settings::ruleIdle);
        set(maxRules, settings::maxRules);
        set(maxRuleKeys, settings::maxRuleKeys);
        set(maxRuleState, settings::maxRuleStateBytes);
        set(maxConnections, settings::maxConnections);
        set(maxSubscriptions, settings::maxSubscriptions);
        set(subscriptionMemory, settings::subscriptionMemoryBytes);
        set(maxFilter, bytes -> settings.maxFilterBytes((int) Math.min(bytes, Integer.MAX_VALUE)));
        set(maxUnindexedCost, settings::maxUnindexedCost);
        set(maxFrame, bytes -> settings.maxFrameBytes((int) Math.min(bytes, Integer.MAX_VALUE)));
        set(subscriberBuffer, settings::subscriberBufferBytes);
        set(totalBuffer, settings::totalBufferBytes);
        set(drainTimeout, settings::drainTimeout);
        set(maxHold, settings::maxHoldPerMinute);
        set(maxBacklog, settings::maxBacklogBytes);
        set(maxData, settings::maxDataBytes);
        set(minFree, settings::minFreeBytes);
        set(recentEvents, settings::recentEventBytes);
        return settings;
    }

    private static void retain(String rule, Broker.Builder settings) {
        int split = split(rule, "--retain", "orders/#=24h");
        String pattern = rule.substring(0, split).strip();
        for (String written : rule.substring(split + 1).split(",", -1)) {
            String bound = written.strip();
            try {
                if (bound.matches("(?i)[0-9. ]+m?")) {
                    throw new IllegalArgumentException("--retain: '" + bound
                            + "' could be an age or a size; give it a unit such as min, h, d, mb or gb");
                } else if (bound.matches("(?i).*(s|min|h|d)")) {
                    settings.retain(pattern, new Quantities.Seconds().convert(bound));
                } else {
                    settings.retainBytes(pattern, new Quantities.Size().convert(bound));
                }
            } catch (CommandLine.TypeConversionException e) {
                throw new IllegalArgumentException(
                        "--retain: '" + bound + "' is neither an age like 24h nor a size like 500mb", e);
            }
        }
    }

    /** At the last equals sign, since a topic may hold one. */
    private static int split(String rule, String option, String example) {
        if (rule.lastIndexOf('=') < 1) {
            throw new IllegalArgumentException(option + " is written like '" + example + "', not '" + rule + "'");
        }
        return rule.lastIndexOf('=');
    }

    private static <T> void set(@Nullable T value, Consumer<T> setter) {
        if (value != null) {
            setter.accept(value);
        }
    }
}
