package io.sluice.broker;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.event.KeyField;
import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.protocol.ProtocolProvider;
import io.sluice.broker.internal.queue.QueuePolicy;
import io.sluice.broker.internal.replication.ClusterSettings;
import io.sluice.broker.internal.rule.RuleSettings;
import io.sluice.broker.internal.security.JwtSettings;
import io.sluice.broker.internal.security.PostTargets;
import io.sluice.broker.internal.security.SignedTopics;
import io.sluice.broker.internal.server.CoreSettings;
import io.sluice.broker.internal.server.Port;
import io.sluice.broker.internal.server.Server;
import io.sluice.broker.internal.server.ServerSettings;
import io.sluice.broker.internal.server.StorageSettings;
import io.sluice.broker.internal.server.TlsFiles;
import io.sluice.broker.internal.server.TrustedProxies;
import io.sluice.broker.internal.store.StoreSettings;
import io.sluice.client.internal.Wire;
import io.sluice.core.internal.match.EngineProvider;
import io.sluice.core.internal.syntax.Parser;
import io.sluice.core.internal.syntax.TopicPattern;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A broker inside your own program. It needs an engine on the class path, such as {@code sluice-matcher-cpu}.
 *
 * <pre>{@code
 * try (Broker broker = Broker.builder().port(0).start();
 *         SluiceClient client = SluiceClient.connect(broker.address())) {
 *     client.publish("events", "{}");
 * }
 * }</pre>
 */
public final class Broker implements AutoCloseable {
    private final Server server;

    private Broker(Server server) {
        this.server = server;
    }

    public static Builder builder() {
        return new Builder();
    }

    /** {@code HOST:PORT} of the first port, as a client takes it. */
    public String address() {
        return addresses().get(0);
    }

    /** {@code HOST:PORT} of every port. */
    public List<String> addresses() {
        return server.addresses();
    }

    /** Completes when the broker has stopped: normally after {@link #close}, or with the failure that stopped it. */
    public CompletableFuture<Void> stopped() {
        return server.stopped();
    }

    /**
     * Reads the files of users, JWT keys and certificates again, as the broker does by itself when they change. Connections
     * whose login no longer holds are then closed.
     *
     * @throws IOException if a file is bad. Its settings stay as they were.
     */
    public void reload() throws IOException {
        server.reload();
    }

    /** Stops taking events, gives subscribers up to five seconds to read those already taken, and ends every connection. */
    @Override
    public void close() {
        server.close();
    }

    /** The settings of a broker. Each setter throws {@link IllegalArgumentException} for a value out of range. */
    public static final class Builder {
        private static final long MIN_BYTES = 1 << 10;
        private static final Duration FOR_EVER = Duration.ofDays(36_500);

        private String bind = "127.0.0.1";
        private List<Integer> ports = List.of(Wire.DEFAULT_PORT);
        private @Nullable String engine;
        private final Map<String, List<String>> engineOptions = new LinkedHashMap<>();
        private @Nullable Integer threads;
        private int maxFrameBytes = 8 << 20;
        private long subscriberBufferBytes = 8 << 20;
        private long totalBufferBytes = Runtime.getRuntime().maxMemory() / 4;
        private Duration drainTimeout = Duration.ofSeconds(2);
        private Duration maxHoldPerMinute = Duration.ofSeconds(20);

        private int maxConnections = 50_000;
        private long maxSubscriptions = Runtime.getRuntime().maxMemory() / 512;
        private long subscriptionMemoryBytes = Runtime.getRuntime().maxMemory() / 2;
        private int maxFilterBytes = Parser.MAX_BYTES;
        private long maxUnindexedCost = 100_000;
        private long recentEventBytes = 4 << 20;
        private Path data = Path.of("sluice-data");
        private Duration syncInterval = Duration.ZERO;
        private long maxDataBytes = 1L << 40;
        private long minFreeBytes = 128 << 20;
        private long maxBacklogBytes = 4L << 30;
        private Duration ackTimeout = Duration.ofSeconds(30);
        private int maxTries = 5;
        private Duration repeatWindow = Duration.ofHours(24);
        private final Map<TopicPattern, QueuePolicy.History> retentions = new LinkedHashMap<>();
        private final Set<QueuePolicy.KeepLast> keepLast = new LinkedHashSet<>();

        private int maxRules = RuleSettings.DEFAULT.maxRules();
        private long maxRuleKeys = RuleSettings.DEFAULT.maxKeys();
        private long maxRuleStateBytes = RuleSettings.DEFAULT.maxStateBytes();
        private Duration ruleIdle = RuleSettings.DEFAULT.idle();
        private @Nullable Path users;
        private @Nullable Path jwtKeys;
        private @Nullable String jwtIssuer;
        private @Nullable String jwtAudience;
        private TrustedProxies proxies = TrustedProxies.NONE;
        private Duration maxSessionExpiry = CoreSettings.NO_MAX_EXPIRY;
        private boolean insecure;
        private @Nullable Path certificate;
        private @Nullable Path key;
        private @Nullable Path clientAuthorities;
        private boolean allowsPlain;
        private final Set<String> hosts = new HashSet<>();
        private final Set<String> origins = new HashSet<>();
        private final List<SignedTopics.Setting> webhooks = new ArrayList<>();
        private final Set<String> postHosts = new HashSet<>();
        private final Map<Integer, Set<String>> protocols = new HashMap<>();

        private @Nullable String node;
        private List<String> seeds = List.of();
        private ClusterSettings.@Nullable PeerTls peerTls;
        private long clusterLogBytes = 128 << 20;

        private Builder() {}

        /** The address to listen on. The default is 127.0.0.1. */
        public Builder bind(String host) {
            this.bind = requireNonNull(host);
            return this;
        }

        /** The ports to listen on, where 0 takes a free one. The default is 7373. */
        public Builder port(int... ports) {
            inRange("the number of ports", ports.length, 1, 64);
            this.ports = Arrays.stream(ports)
                    .mapToObj(port -> (int) inRange("a port", port, 0, 65_535))
                    .toList();
            return this;
        }

        /**
         * Makes it a node of a cluster, which needs {@code sluice-cluster} on the class path. {@link #start} then returns
         * without waiting for the other nodes.
         *
         * @param node this node's address for its peers, as {@code HOST:PORT}
         * @param nodes those of all the nodes
         */
        public Builder cluster(String node, String... nodes) {
            this.node = ClusterSettings.nameOf(node);
            this.seeds = Arrays.stream(nodes).map(ClusterSettings::nameOf).toList();
            return this;
        }

        /** The PEM files for mutual TLS between nodes, which they need beyond loopback. */
        public Builder clusterTls(Path certificate, Path key, Path authorities) {
            this.peerTls = new ClusterSettings.PeerTls(certificate, key, authorities);
            return this;
        }

        /** How much of the replicated log is kept. A node that is further behind copies the store. The default is 128 MiB. */
        public Builder clusterLogBytes(long bytes) {
            this.clusterLogBytes = inRange("the cluster's log", bytes, 1 << 20, 1L << 40);
            return this;
        }

        /** Restricts one of the ports to some of {@code native}, {@code stomp}, {@code mqtt} and {@code http}. */
        public Builder protocols(int port, String... names) {
            List<String> known = protocolNames();
            if (names.length == 0 || !known.containsAll(List.of(names))) {
                throw new IllegalArgumentException(
                        "the protocols are " + String.join(", ", known) + "; not " + String.join(",", names));
            }
            protocols.put(port, Set.copyOf(List.of(names)));
            return this;
        }

        /** Lets in only the users of this file, which {@code sluice passwd} writes. By default anyone may do anything. */
        public Builder users(Path file) {
            this.users = requireNonNull(file);
            return this;
        }

        /** Lets in the holders of JWTs that are signed with a key in this file: a JWK Set, a JWK, or public keys in PEM form. */
        public Builder jwtKeys(Path file) {
            this.jwtKeys = requireNonNull(file);
            return this;
        }

        /** What a JWT's {@code iss} must be. By default it may be anything. */
        public Builder jwtIssuer(String issuer) {
            this.jwtIssuer = requireNonNull(issuer);
            return this;
        }

        /** What a JWT's {@code aud} must include. By default it must have none. */
        public Builder jwtAudience(String audience) {
            this.jwtAudience = requireNonNull(audience);
            return this;
        }

        /** Believes the PROXY protocol's header on connections from this address, or from a network such as {@code 10.0.0.0/24}. */
        public Builder proxyFrom(String address) {
            this.proxies = proxies.with(address);
            return this;
        }

        /** Ends an MQTT session that has been offline for this long, whatever its client has asked for. By default there is no such limit. */
        public Builder maxSessionExpiry(Duration expiry) {
            this.maxSessionExpiry = inRange("a session's expiry", expiry, 1000, FOR_EVER);
            return this;
        }

        /** Whether to listen beyond loopback even without users. The default is not to. */
        public Builder insecure(boolean insecure) {
            this.insecure = insecure;
            return this;
        }

        /** Speaks TLS on every port. Both are PEM files: the certificate with its chain, and its key in PKCS #8. */
        public Builder tls(Path certificate, Path key) {
            this.certificate = requireNonNull(certificate);
            this.key = requireNonNull(key);
            return this;
        }

        /** Asks every TLS client for a certificate from an authority in this PEM file. Its common name can stand for a user's password. */
        public Builder clientAuthorities(Path file) {
            this.clientAuthorities = requireNonNull(file);
            return this;
        }

        /** Whether to take plain text as well as TLS. The default is not to. */
        public Builder allowPlain(boolean allowed) {
            this.allowsPlain = allowed;
            return this;
        }

        /** Adds a name by which HTTP and WebSocket clients may call the broker, beside localhost, addresses and the name that it binds. */
        public Builder allowHost(String name) {
            if (!name.matches("[A-Za-z0-9._-]+")) {
                throw new IllegalArgumentException(
                        "a host is a name like broker.example, without a port; not '" + name + "'");
            }
            hosts.add(name.toLowerCase(Locale.ROOT));
            return this;
        }

        /** Lets web pages of this origin, such as {@code https://app.example}, publish and subscribe. */
        public Builder allowOrigin(String origin) {
            if (!origin.matches("(?i)[a-z][a-z0-9+.-]*://[^/*\\s]+/?")) {
                throw new IllegalArgumentException(
                        "an origin is like https://app.example or http://localhost:3000; not '" + origin + "'");
            }
            origins.add(origin.toLowerCase(Locale.ROOT).replaceFirst("/$", ""));
            return this;
        }

        /**
         * Lets queues post their events to this host: on any port, or with {@code HOST:PORT} on that one. By default they
         * may post nowhere.
         */
        public Builder allowPost(String host) {
            postHosts.add(PostTargets.parseHost(host));
            return this;
        }

        /**
         * On these topics, takes the signature of an HTTP POST in place of a login.
         *
         * @param scheme {@code github}, or {@code standard} for Standard Webhooks
         * @param secretFile holds the secret as one line; {@link #start} reads it
         */
        public Builder webhook(String topicPattern, String scheme, Path secretFile) {
            webhooks.add(new SignedTopics.Setting(
                    TopicPattern.parse(topicPattern), SignedTopics.Scheme.named(scheme), requireNonNull(secretFile)));
            return this;
        }

        /** The name of the engine. The default is {@code clustering}. */
        public Builder engine(String name) {
            this.engine = requireNonNull(name);
            return this;
        }

        /**
         * A setting of the engine, under the name of its command-line option, as in {@code engineOption("ranks", "4")}.
         * {@link #start} checks it.
         */
        public Builder engineOption(String name, String value) {
            engineOptions
                    .computeIfAbsent(requireNonNull(name), key -> new ArrayList<>())
                    .add(requireNonNull(value));
            return this;
        }

        /** How many threads match; with ranks, in each of them. The default is one for each core. */
        public Builder threads(int threads) {
            this.threads = (int) inRange("the number of threads", threads, 1, 1024);
            return this;
        }

        /** The largest frame that a client may send, which bounds an event. The default is 8 MiB. */
        public Builder maxFrameBytes(int bytes) {
            this.maxFrameBytes = (int) inRange("the frame limit in bytes", bytes, MIN_BYTES, 256 << 20);
            return this;
        }

        /** How much may wait for one connection before the publishers that feed it are held. The default is 8 MiB. */
        public Builder subscriberBufferBytes(long bytes) {
            this.subscriberBufferBytes = inRange("a subscriber's buffer in bytes", bytes, MIN_BYTES, 1L << 40);
            return this;
        }

        /** How much may wait for all connections before every publisher is held. The default is a quarter of the heap. */
        public Builder totalBufferBytes(long bytes) {
            this.totalBufferBytes = inRange("the total of the buffers in bytes", bytes, MIN_BYTES, 1L << 40);
            return this;
        }

        /** How long a subscriber may take to drain its full buffer by half before it is disconnected. The default is 2 seconds. */
        public Builder drainTimeout(Duration timeout) {
            this.drainTimeout = inRange("the drain timeout", timeout, 1, Duration.ofDays(1));
            return this;
        }

        /** How much of any minute a subscriber may hold publishers before it is disconnected; 60 seconds is no limit. The default is 20. */
        public Builder maxHoldPerMinute(Duration hold) {
            this.maxHoldPerMinute = inRange("the hold", hold, 1, Duration.ofMinutes(1));
            return this;
        }

        /** The default is 50,000. */
        public Builder maxConnections(int connections) {
            this.maxConnections = (int) inRange("the number of connections", connections, 1, Integer.MAX_VALUE);
            return this;
        }

        /** Of all kinds together. A long filter counts once for every 256 characters. The default is one for every 512 bytes of heap. */
        public Builder maxSubscriptions(long subscriptions) {
            this.maxSubscriptions = inRange("the number of subscriptions", subscriptions, 1, Integer.MAX_VALUE);
            return this;
        }

        /** The heap that subscriptions, connections and sessions may take, as the broker estimates it. The default is half. */
        public Builder subscriptionMemoryBytes(long bytes) {
            this.subscriptionMemoryBytes = inRange("the memory for subscriptions in bytes", bytes, 1 << 20, 1L << 40);
            return this;
        }

        /** The default, and the most, is 1 MiB. */
        public Builder maxFilterBytes(int bytes) {
            this.maxFilterBytes = (int) inRange("the filter limit in bytes", bytes, 1, Parser.MAX_BYTES);
            return this;
        }

        /**
         * Bounds the filters that must be tried on every event, for each connection and for all durable subscriptions
         * together. Each of their fields, constants and operators costs about 1. The default is 100,000.
         */
        public Builder maxUnindexedCost(long cost) {
            this.maxUnindexedCost = inRange("the cost of unindexed filters", cost, 0, 1 << 30);
            return this;
        }

        /** The memory for copies of recent events, by which filters are diagnosed; 0 keeps none. The default is 4 MiB. */
        public Builder recentEventBytes(long bytes) {
            this.recentEventBytes = inRange("the memory for recent events in bytes", bytes, 0, 64 << 20);
            return this;
        }

        /** Where stored events go. It is made only when there is something to keep. The default is {@code sluice-data}. */
        public Builder data(Path folder) {
            this.data = requireNonNull(folder);
            return this;
        }

        /** Acknowledges stored events before they are synced, and syncs this often. With zero, the default, it syncs first. */
        public Builder syncInterval(Duration interval) {
            this.syncInterval = inRange("the sync interval", interval, 0, Duration.ofHours(1));
            return this;
        }

        /** Retention: keeps the events of these topics for replay, for this long. With {@link #retainBytes} too, both bounds hold. */
        public Builder retain(String topicPattern, Duration maxAge) {
            QueuePolicy.History before = retention(topicPattern);
            retentions.put(
                    before.pattern(),
                    new QueuePolicy.History(
                            before.pattern(), inRange("the age", maxAge, 1, FOR_EVER), before.maxBytes()));
            return this;
        }

        /** Keeps the newest events of these topics for replay, up to this size. */
        public Builder retainBytes(String topicPattern, long maxBytes) {
            QueuePolicy.History before = retention(topicPattern);
            retentions.put(
                    before.pattern(),
                    new QueuePolicy.History(
                            before.pattern(),
                            before.maxAge(),
                            inRange("the size of a history in bytes", maxBytes, MIN_BYTES, Long.MAX_VALUE)));
            return this;
        }

        /** Compaction: of the events of these topics, keeps the last for each value of a field. */
        public Builder keepLast(String topicPattern, String keyField) {
            KeyField unused = new KeyField(keyField);
            keepLast.add(new QueuePolicy.KeepLast(TopicPattern.parse(topicPattern), keyField.strip()));
            return this;
        }

        /** How much one durable subscription, group or set of last values may hold. The default is 4 GiB. */
        public Builder maxBacklogBytes(long bytes) {
            this.maxBacklogBytes = inRange("a backlog in bytes", bytes, MIN_BYTES, 1L << 60);
            return this;
        }

        /** The size of the data folder at which no more is stored. The default is 1 TiB. */
        public Builder maxDataBytes(long bytes) {
            this.maxDataBytes = inRange("the data folder in bytes", bytes, 1 << 20, 1L << 60);
            return this;
        }

        /** No more is stored while the disk has less than this free. The default is 128 MiB. */
        public Builder minFreeBytes(long bytes) {
            this.minFreeBytes = inRange("the free space in bytes", bytes, 1 << 20, 1L << 60);
            return this;
        }

        /** How long a group's member may take to acknowledge an event before another gets it. The default is 30 seconds. */
        public Builder ackTimeout(Duration timeout) {
            this.ackTimeout = inRange("the acknowledgement timeout", timeout, 1, Duration.ofDays(365));
            return this;
        }

        /** The maximum deliveries: after this many failures in a group, an event goes to the topic {@code dead-letter/GROUP}. The default is 5. */
        public Builder maxTries(int tries) {
            this.maxTries = (int) inRange("the number of tries", tries, 1, 1_000_000);
            return this;
        }

        /** The deduplication window: how long after a publisher has left, or the broker has started, the events that it sends again are dropped. The default is 24 hours. */
        public Builder repeatWindow(Duration window) {
            this.repeatWindow = inRange("the repeat window", window, 1, Duration.ofDays(365));
            return this;
        }

        /** How many live rules there may be. The default is 100,000. */
        public Builder maxRules(int rules) {
            this.maxRules = (int) inRange("the number of rules", rules, 0, 10_000_000);
            return this;
        }

        /** How many keys one rule may hold. An event for a further key becomes a dead letter. The default is 100 million. */
        public Builder maxRuleKeys(long keys) {
            this.maxRuleKeys = inRange("the number of a rule's keys", keys, 1, 1L << 40);
            return this;
        }

        /** How large one rule's state may grow, which is on disk. The default is 16 GiB. */
        public Builder maxRuleStateBytes(long bytes) {
            this.maxRuleStateBytes = inRange("a rule's state in bytes", bytes, MIN_BYTES, 1L << 60);
            return this;
        }

        /** How long a rule with TIME BY may have no event before its watermark moves on by the clock. The default is a minute. */
        public Builder ruleIdle(Duration idle) {
            this.ruleIdle = inRange("a rule's idle time", idle, 1, FOR_EVER);
            return this;
        }

        /**
         * Starts the broker, and returns once it is listening.
         *
         * @throws IOException if it cannot listen, start its engine, read a secret, or open its data folder
         * @throws IllegalArgumentException if there is no such engine, it does not take its options, or the settings do not go together
         */
        public Broker start() throws IOException {
            Limits limits = new Limits(
                    maxFrameBytes,
                    subscriberBufferBytes,
                    totalBufferBytes,
                    drainTimeout,
                    maxHoldPerMinute,
                    maxConnections,
                    maxSubscriptions,
                    subscriptionMemoryBytes,
                    maxFilterBytes,
                    maxUnindexedCost,
                    Runtime.getRuntime().maxMemory());
            QueuePolicy policy = new QueuePolicy(
                    List.copyOf(retentions.values()),
                    List.copyOf(keepLast),
                    maxBacklogBytes,
                    ackTimeout,
                    maxTries,
                    repeatWindow);
            List<Port> listeners = listeners();
            EngineProvider provider = EngineProvider.find(engine).with(engineOptions);
            Set<String> names = new HashSet<>(hosts);
            names.add(bind.toLowerCase(Locale.ROOT));
            CoreSettings core = new CoreSettings(
                    limits,
                    new StoreSettings(syncInterval, maxDataBytes, minFreeBytes),
                    policy,
                    new RuleSettings(maxRules, maxRuleKeys, maxRuleStateBytes, ruleIdle),
                    maxSessionExpiry);
            return new Broker(Server.start(new ServerSettings(
                    bind,
                    listeners,
                    certificate == null || key == null ? null : new TlsFiles(certificate, key, clientAuthorities),
                    proxies,
                    names,
                    Set.copyOf(origins),
                    SignedTopics.load(webhooks),
                    new PostTargets(postHosts),
                    provider,
                    threads == null ? provider.defaultThreads() : threads,
                    data,
                    users,
                    jwtKeys == null ? null : new JwtSettings(jwtKeys, jwtIssuer, jwtAudience),
                    recentEventBytes,
                    core,
                    clusterSettings(core))));
        }

        private @Nullable ClusterSettings clusterSettings(CoreSettings core) {
            if (node == null && peerTls != null) {
                throw new IllegalArgumentException("--cluster-cert goes with --node and --cluster");
            }
            if (node != null && !syncInterval.isZero()) {
                throw new IllegalArgumentException(
                        "a cluster acknowledges only what a majority has synced, so it takes no --sync-interval");
            }
            return node == null
                    ? null
                    : new ClusterSettings(node, seeds, peerTls, clusterLogBytes, StorageSettings.of(core));
        }

        private List<Port> listeners() {
            boolean isOpen = users == null && jwtKeys == null;
            if (jwtKeys == null && (jwtIssuer != null || jwtAudience != null)) {
                throw new IllegalArgumentException("--jwt-issuer and --jwt-audience go with --jwt-keys");
            }
            InetAddress address = new InetSocketAddress(bind, 0).getAddress();
            if (address != null && !address.isLoopbackAddress() && isOpen && !insecure) {
                throw new IllegalArgumentException(
                        "on " + bind
                                + " and with no users, anyone could publish and read everything; give --users (see sluice passwd), or --insecure");
            }
            if (clientAuthorities != null && (certificate == null || (allowsPlain && isOpen))) {
                throw new IllegalArgumentException(
                        "client certificates need --tls-cert, and keep nobody out with --allow-plain and no --users");
            }
            if (!ports.containsAll(protocols.keySet())) {
                throw new IllegalArgumentException("protocols are given for a port that the broker does not listen on");
            }
            Set<String> all = Set.copyOf(protocolNames());
            return ports.stream()
                    .map(port -> new Port(port, protocols.getOrDefault(port, all), allowsPlain))
                    .toList();
        }

        private static List<String> protocolNames() {
            return ProtocolProvider.all().stream().map(ProtocolProvider::name).toList();
        }

        private QueuePolicy.History retention(String topicPattern) {
            TopicPattern pattern = TopicPattern.parse(topicPattern);
            return retentions.getOrDefault(pattern, new QueuePolicy.History(pattern, FOR_EVER, Long.MAX_VALUE));
        }

        private static Duration inRange(String what, Duration value, long minMillis, Duration max) {
            inRange(what + " in milliseconds", TimeUnit.MILLISECONDS.convert(value), minMillis, max.toMillis());
            return value;
        }

        private static long inRange(String what, long value, long min, long max) {
            if (value < min || value > max) {
                throw new IllegalArgumentException(what + " is from " + min + " to " + max + ", not " + value);
            }
            return value;
        }
    }
}
