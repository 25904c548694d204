package io.sluice.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.sluice.cli.internal.files.Source;
import io.sluice.cli.internal.io.Failure;
import io.sluice.cli.internal.io.Stderr;
import io.sluice.cli.internal.report.BridgeReport;
import io.sluice.client.BridgeDefinition;
import io.sluice.client.BridgeInfo;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Path;
import java.util.Properties;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "bridge",
        description = "Manages bridges, which move events to and from other brokers and Kafka.",
        synopsisSubcommandLabel = "COMMAND",
        footer = {
            "",
            "Examples:",
            "  sluice bridge create orders --from kafka://localhost:9092/orders",
            "  sluice bridge create hq --to sluice://hq:7373 --where \"level = 'alarm'\"",
            "  sluice bridge list"
        })
final class BridgeCommand {
    private static final int MAX_SETTINGS_BYTES = 1 << 20;
    private static final String NAME = "The bridge's name.";

    /** What {@code create} is told of the bridge. */
    static final class Definition {
        @Option(
                names = "--from",
                paramLabel = "URL",
                description = "Pull from sluice://HOST:PORT/PATTERN, with %%23 for #, or from kafka://HOST:PORT/TOPIC.")
        @Nullable
        String from;

        @Option(
                names = "--into",
                paramLabel = "TOPIC",
                description = "With --from, give the events this topic. Default: their own.")
        @Nullable
        String into;

        @Option(
                names = "--to",
                paramLabel = "URL",
                description = "Push to sluice://HOST:PORT, or to kafka://HOST:PORT/TOPIC.")
        @Nullable
        String to;

        @Option(
                names = "--topic",
                paramLabel = "PATTERN",
                description = "With --to, push only these topics. Default: #.")
        @Nullable
        String topic;

        @Option(names = "--where", paramLabel = "FILTER", description = "Take only the events that match.")
        @Nullable
        String where;

        @Option(
                names = "--set",
                paramLabel = "SET",
                description = "Take only those that match this filter set of the source's.")
        @Nullable
        String set;

        @Option(
                names = "--settings",
                paramLabel = "FILE",
                description =
                        "KEY=VALUE lines for the other end: Kafka's client settings, or user, password, token, tls, ca, cert and key.")
        @Nullable
        Path settings;

        BridgeDefinition read() {
            if ((from == null) == (to == null)) {
                throw new Failure(Failure.WRONG_CALL, "give either --from URL or --to URL");
            }
            BridgeDefinition bridge =
                    from != null ? BridgeDefinition.from(from) : BridgeDefinition.to(requireNonNull(to));
            bridge = into == null ? bridge : bridge.into(into);
            bridge = topic == null ? bridge : bridge.topic(topic);
            bridge = where == null ? bridge : bridge.where(where);
            bridge = set == null ? bridge : bridge.set(set);
            Properties given = settings == null ? new Properties() : propertiesIn(settings);
            for (String key : given.stringPropertyNames()) {
                bridge = bridge.setting(key, given.getProperty(key).strip());
            }
            return bridge;
        }
    }

    @Command(
            description = {
                "Makes a bridge, once the broker has reached the other end.",
                "Making the same bridge again changes nothing."
            },
            footer = {"", "Example:", "  sluice bridge create site --from sluice://site:7373/sensors/%%23"})
    void create(
            @Mixin ServerOption server,
            @Mixin Definition definition,
            @Parameters(paramLabel = "NAME", description = NAME) String name) {
        BridgeDefinition bridge = definition.read();
        Stderr.line(
                server.manage(admin -> admin.createBridge(name, bridge)).created() ? "created" : "it exists already");
    }

    @Command(description = "Lists the bridges: state, events, lag, dead letters and last error.")
    void list(@Mixin ServerOption server, @Mixin ListOptions listing) {
        server.run(
                admin -> listing.print(admin.bridges(), BridgeInfo::toJson, BridgeReport.HEADING, BridgeReport::row));
    }

    @Command(description = "Removes a bridge, with the events that wait for it.")
    void delete(@Mixin ServerOption server, @Parameters(paramLabel = "NAME", description = NAME) String name) {
        server.manage(admin -> admin.deleteBridge(name)).forEach(Stderr::warning);
    }

    private static Properties propertiesIn(Path file) {
        Properties properties = new Properties();
        try {
            properties.load(new StringReader(new String(Source.readAll(file, MAX_SETTINGS_BYTES), UTF_8)));
            return properties;
        } catch (IOException e) {
            throw Failure.onFile("read", file.toString(), e);
        } catch (IllegalArgumentException e) {
            throw new Failure(Failure.WRONG_CALL, file + " has a \\u that is no escape; write a backslash as \\\\");
        }
    }
}
