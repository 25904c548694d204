package io.sluice.kafkastreams.internal;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.sluice.kafkastreams.FilterTopic;
import io.sluice.kafkastreams.RuleStreams;
import io.sluice.rules.Rule;
import java.io.IOException;
import java.io.StringReader;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListTopicsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Produced;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "sluice-streams",
        sortOptions = false,
        description = "Matches a Kafka topic against filters, or runs a rule on it. Start it again to scale out.",
        footer = {
            "",
            "Examples:",
            "  sluice-streams --from prices --filters alerts --to matches",
            "  sluice-streams --from orders --to hourly --rule \"$(cat rule.sql)\""
        })
public final class Application implements Callable<Integer> {
    /** Kept here, since a logger that nothing refers to forgets its level. */
    private static final Logger KAFKA = Logger.getLogger("org.apache.kafka");

    @Option(names = "--kafka", paramLabel = "HOST:PORT", description = "Kafka's address. Default: 127.0.0.1:9092.")
    String servers = "127.0.0.1:9092";

    @Option(names = "--from", required = true, paramLabel = "TOPIC", description = "The events.")
    String input = "";

    @Option(names = "--to", required = true, paramLabel = "TOPIC", description = "For the matches, or the rule's rows.")
    String output = "";

    @Option(
            names = "--filters",
            paramLabel = "TOPIC",
            description = "A compacted topic with an id as each key, and a filter as its value.")
    @Nullable
    String filters;

    @Option(
            names = "--rule",
            paramLabel = "STATEMENT",
            description = "SELECT …; what it cannot take goes to the topic OUTPUT-rejections.")
    @Nullable
    String rule;

    @Option(
            names = "--id",
            paramLabel = "NAME",
            description = "Instances with the same id share the work. Default: sluice-OUTPUT.")
    @Nullable
    String id;

    @Option(
            names = "--settings",
            paramLabel = "FILE",
            description = "KEY=VALUE lines for Kafka Streams and its clients.")
    @Nullable
    Path settingsFile;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    public static void main(String[] arguments) {
        System.getProperties().putIfAbsent("java.util.logging.SimpleFormatter.format", "%1$tF %1$tT %4$s %5$s%n");
        KAFKA.setLevel(Level.SEVERE);
        System.exit(new CommandLine(new Application())
                .setExpandAtFiles(false)
                .setExecutionExceptionHandler((error, command, parsed) -> report(error))
                .execute(arguments));
    }

    @Override
    public Integer call() throws Exception {
        Topology topology = topology();
        Properties settings = settings();
        createTopics(settings);
        // Instances on one machine cannot share a folder. The changelogs have all that is in it.
        Path scratch = settings.containsKey("state.dir") ? null : Files.createTempDirectory("sluice-streams");
        if (scratch != null) {
            settings.put("state.dir", scratch.toString());
        }
        KafkaStreams streams = new KafkaStreams(topology, settings);
        CompletableFuture<Throwable> failure = new CompletableFuture<>();
        streams.setUncaughtExceptionHandler(error -> {
            failure.complete(error);
            return StreamThreadExceptionResponse.SHUTDOWN_CLIENT;
        });
        streams.setStateListener((now, before) -> {
            if (now == KafkaStreams.State.RUNNING) {
                System.err.println("running");
            } else if (now == KafkaStreams.State.ERROR) {
                failure.complete(new IllegalStateException("Kafka Streams has stopped"));
            }
        });
        Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(streams, scratch)));
        streams.start();
        return report(failure.join());
    }

    private Topology topology() {
        Rule parsed = rule == null ? null : Rule.parse(rule);
        if (parsed == null ? filters == null : parsed.set().isPresent() != (filters != null)) {
            throw new IllegalArgumentException("give --filters or --rule; a rule with USING SET takes both");
        }
        if (input.equals(output) || input.equals(filters) || output.equals(filters)) {
            throw new IllegalArgumentException("--from, --to and --filters are different topics");
        }
        StreamsBuilder builder = new StreamsBuilder();
        KStream<byte[], byte[]> events = builder.stream(input, Consumed.with(Serdes.ByteArray(), Serdes.ByteArray()));
        events = filters == null ? events : FilterTopic.read(builder, filters).match(events);
        if (parsed == null) {
            events.to(output, Produced.with(Serdes.ByteArray(), Serdes.ByteArray()));
        } else {
            RuleStreams results = RuleStreams.run("rule", parsed, events);
            results.rows().to(output, Produced.with(Serdes.String(), Serdes.String()));
            results.rejections().to(rejections(), Produced.with(Serdes.String(), Serdes.String()));
        }
        return builder.build();
    }

    private Properties settings() throws IOException {
        Properties settings = new Properties();
        settings.putAll(Map.of(
                "bootstrap.servers",
                servers,
                "application.id",
                requireNonNullElse(id, "sluice-" + output),
                "processing.guarantee",
                "exactly_once_v2",
                "session.timeout.ms",
                "10000"));
        if (settingsFile != null) {
            try {
                settings.load(new StringReader(Files.readString(settingsFile).replaceFirst("^\\uFEFF", "")));
            } catch (CharacterCodingException e) {
                throw new IllegalArgumentException(settingsFile + " is not UTF-8; save it as that");
            }
        }
        return settings;
    }

    private static void stop(KafkaStreams streams, @Nullable Path scratch) {
        streams.close(Duration.ofSeconds(30));
        try {
            if (scratch != null) {
                Utils.delete(scratch.toFile());
            }
        } catch (IOException e) {
            System.err.println("sluice-streams: cannot delete " + scratch);
        }
    }

    private static void warnUnlessCompacted(Admin admin, String topic) throws InterruptedException {
        ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
        try {
            if (!requireNonNull(
                            admin.describeConfigs(List.of(resource)).all().get().get(resource))
                    .get("cleanup.policy")
                    .value()
                    .equals("compact")) {
                System.err.println("sluice-streams: warning: Kafka will delete old filters, since '" + topic
                        + "' lacks cleanup.policy=compact");
            }
        } catch (ExecutionException e) {
            // Reading a topic's settings is a right of its own.
        }
    }

    /** Those that are missing. The output gets as many partitions as the input has. */
    private void createTopics(Properties settings) throws InterruptedException, ExecutionException {
        try (Admin admin = Admin.create(settings)) {
            Set<String> present = admin.listTopics(new ListTopicsOptions().timeoutMs(15_000))
                    .names()
                    .get();
            if (!present.contains(input)) {
                throw new IllegalArgumentException("Kafka has no topic '" + input + "'");
            }
            Optional<Integer> partitions = Optional.of(requireNonNull(admin.describeTopics(List.of(input))
                            .allTopicNames()
                            .get()
                            .get(input))
                    .partitions()
                    .size());
            List<NewTopic> wanted = new ArrayList<>(List.of(new NewTopic(output, partitions, Optional.empty())));
            if (rule != null) {
                wanted.add(new NewTopic(rejections(), Optional.of(1), Optional.empty()));
            }
            if (filters != null) {
                wanted.add(new NewTopic(filters, Optional.of(1), Optional.empty())
                        .configs(Map.of("cleanup.policy", "compact")));
            }
            if (filters != null && present.contains(filters)) {
                warnUnlessCompacted(admin, filters);
            }
            wanted.removeIf(topic -> present.contains(topic.name()));
            for (KafkaFuture<Void> created : admin.createTopics(wanted).values().values()) {
                try {
                    created.get();
                } catch (ExecutionException e) {
                    if (!(e.getCause() instanceof TopicExistsException)) {
                        throw e;
                    }
                }
            }
        }
    }

    private String rejections() {
        return output + "-rejections";
    }

    /** Returns the exit status. */
    private static int report(Throwable error) {
        Throwable cause = error;
        while (cause.getCause() != null) {
            cause = cause.getCause();
        }
        System.err.println("sluice-streams: "
                + (cause instanceof TimeoutException
                        ? "Kafka does not answer; check --kafka, and whether it wants TLS or a login"
                        : cause instanceof NoSuchFileException
                                ? "there is no file " + cause.getMessage()
                                : cause.getMessage()));
        return error instanceof IllegalArgumentException ? 2 : 1;
    }
}
