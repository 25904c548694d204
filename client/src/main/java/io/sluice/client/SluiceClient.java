package io.sluice.client;

import static java.util.Objects.requireNonNull;

import io.netty.handler.ssl.SslContext;
import io.sluice.client.internal.Credentials;
import io.sluice.client.internal.HttpTransport;
import io.sluice.client.internal.ReplyTo;
import io.sluice.client.internal.Servers;
import io.sluice.client.internal.Storage;
import io.sluice.client.internal.Tls;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A connection to a broker, for publishing and subscribing. Thread-safe. Calls take effect in the order in which they
 * are made. If the connection is lost, the client reconnects, subscribes again, sends what was not acknowledged, and tells its {@link ConnectionListener}.
 *
 * <p>Handlers run one at a time on a thread of the client's, and may call it; to republish a large stream, though, use a second client. Futures may complete on its network
 * thread, so what is chained to them must not wait. Failures are {@link SluiceException}s.
 */
public final class SluiceClient implements AutoCloseable {
    private final Session session;
    private final Session.Settings settings;
    private @Nullable SluiceAdmin admin;

    private SluiceClient(Session.Settings settings) {
        this.session = Session.open(settings);
        this.settings = settings;
    }

    /** Connects, with the default settings, to {@code HOST:PORT}, {@code HOST}, or a list as {@link #builder} takes. */
    public static SluiceClient connect(String server) {
        return builder(server).connect();
    }

    /**
     * Starts the settings for a connection to {@code HOST:PORT} or {@code HOST}. For a cluster, list its nodes with commas
     * between them. The client then finds the leader, and follows it when it changes.
     *
     * @throws IllegalArgumentException if that is no address, or no list of them
     */
    public static Builder builder(String server) {
        return new Builder(server);
    }

    /** Publishes a text, usually JSON, and waits for the broker's acknowledgement. */
    public void publish(String topic, String body) {
        publish(Message.of(topic, body));
    }

    /** Publishes, and waits for the broker's acknowledgement. */
    public void publish(Message message) {
        session.await(() -> session.publish(message, true));
    }

    /**
     * Publishes without waiting for the acknowledgement, so that many messages travel together. It waits only while the
     * client's buffer is full, which is how a slow broker slows its publishers.
     */
    public CompletableFuture<Void> publishAsync(Message message) {
        return session.publish(message, false);
    }

    /** As {@link #publishAsync}, for a caller that learns of failures from {@link #flush}. */
    public void send(Message message) {
        CompletableFuture<Void> unused = session.publish(message, false);
    }

    /** Waits until every earlier publish has its answer, and throws the first failure since the last flush. */
    public void flush() {
        session.flush();
    }

    /**
     * Publishes a request, and waits for the first {@linkplain Message#reply reply}, which only this connection can read. The
     * request gets the header {@code reply-to}, and {@code correlation-id} unless it has one. A handler must not call this.
     *
     * @throws SluiceException with {@code TIMEOUT} if no reply comes in that time
     */
    public Message request(Message request, Duration timeout) {
        String topic = ReplyTo.newTemporaryTopic();
        String correlation = request.headers()
                .getOrDefault(ReplyTo.CORRELATION_HEADER, UUID.randomUUID().toString());
        CompletableFuture<Message> reply = new CompletableFuture<>();
        Subscription subscription = subscribe(topic, "", reply::complete);
        try {
            publish(request.withHeader(ReplyTo.HEADER, topic).withHeader(ReplyTo.CORRELATION_HEADER, correlation));
            return reply.get(timeout.toNanos(), TimeUnit.NANOSECONDS);
        } catch (TimeoutException | ExecutionException e) {
            throw new SluiceException(
                    SluiceException.Code.TIMEOUT, true, "no reply came within " + timeout.toMillis() + " ms");
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new SluiceException(SluiceException.Code.OTHER, true, "interrupted while waiting for a reply");
        } finally {
            CompletableFuture<?> unused = subscription.unsubscribeAsync();
        }
    }

    /**
     * Subscribes, and waits for the broker to confirm. Every event published after that is matched against the filter.
     *
     * @param topicPattern levels separated by {@code /}, where {@code +} is any one level and a final {@code #} any number
     * @param filter empty for every event
     */
    public Subscription subscribe(String topicPattern, String filter, Consumer<Message> handler) {
        return session.subscribeAndWait(topicPattern, filter, SubscribeOptions.live(), handler);
    }

    /** Subscribes durably, in a queue group, with a replay or through a filter set, and waits for the broker to confirm. */
    public Subscription subscribe(
            String topicPattern, String filter, SubscribeOptions options, Consumer<Message> handler) {
        return session.subscribeAndWait(topicPattern, filter, requireNonNull(options), handler);
    }

    /** Subscribes to every topic with no filter, as suits a {@link SubscribeOptions#queue queue} or a {@link SubscribeOptions#set set}. */
    public Subscription subscribe(SubscribeOptions options, Consumer<Message> handler) {
        return subscribe("#", "", options, handler);
    }

    /**
     * Works through a queue: each event is acknowledged, and its results are published, in one commit. After a crash or a
     * reconnect the function may see an event again, but its results are published once. The function runs as a handler
     * does, and as many steps are on their way as the {@link SubscribeOptions#window window} allows.
     *
     * <p>If the function throws or the broker refuses the results, the event is given back and the listener is told.
     *
     * @param options those of a queue, a group or a durable subscription, without {@code manualAck}
     */
    public Subscription map(
            String topicPattern, String filter, SubscribeOptions options, Function<Message, List<Message>> function) {
        if (!(options.fields().storage() instanceof Storage.Queue) || options.acksByHand()) {
            throw new IllegalArgumentException(
                    "map takes a queue, a group or a durable subscription, and acknowledges by itself");
        }
        return subscribe(topicPattern, filter, options, session.mapper(requireNonNull(function)));
    }

    /** As {@link #map(String, String, SubscribeOptions, Function)}, for every topic and with no filter. */
    public Subscription map(SubscribeOptions options, Function<Message, List<Message>> function) {
        return map("#", "", options, function);
    }

    /** As {@link #subscribe}, without waiting for the answer. */
    public CompletableFuture<Subscription> subscribeAsync(
            String topicPattern, String filter, Consumer<Message> handler) {
        return session.start(session.newSubscription(topicPattern, SubscribeOptions.live(), handler), filter);
    }

    /** As {@link #subscribe(String, String, SubscribeOptions, Consumer)}, without waiting for the answer. */
    public CompletableFuture<Subscription> subscribeAsync(
            String topicPattern, String filter, SubscribeOptions options, Consumer<Message> handler) {
        return session.start(session.newSubscription(topicPattern, requireNonNull(options), handler), filter);
    }

    /** Removes a durable subscription or a group from the broker, with its backlog. */
    public void deleteSubscription(String name) {
        session.await(() -> session.delete(name));
    }

    /** The calls that manage filter sets and queues, with this client's address, TLS, login and timeout. */
    public synchronized SluiceAdmin admin() {
        admin = admin != null ? admin : adminWith(settings);
        return admin;
    }

    /** Gives unanswered publishes and acknowledgements up to five seconds, then closes the connection. Messages not yet handled are dropped. */
    @Override
    public void close() {
        session.close();
    }

    private static SluiceAdmin adminWith(Session.Settings settings) {
        return new SluiceAdmin(
                new HttpTransport(settings.servers(), settings.credentials(), settings.tls(), settings.timeout()));
    }

    /** The settings of a client. */
    public static final class Builder {
        final Servers servers;
        Duration timeout = Duration.ofSeconds(60);
        Duration heartbeat;
        boolean reconnect = true;

        @Nullable
        String whenSlow;

        private @Nullable Credentials credentials;
        private boolean usesTls;
        private @Nullable Path authorities;
        private @Nullable Path certificate;
        private @Nullable Path key;

        ConnectionListener listener = new ConnectionListener() {};

        private Builder(String server) {
            servers = Servers.parse(server);
            // A failover from a silent leader starts only when its heart-beats are missed.
            heartbeat = Duration.ofSeconds(servers.isList() ? 1 : 10);
        }

        /** How long a call waits for an answer or for room in the buffer. The default is 60 seconds. */
        public Builder timeout(Duration timeout) {
            this.timeout = positive(timeout);
            return this;
        }

        /** How often each side shows that it is alive; three misses end the connection. The default is 10 seconds, or 1 with a list of servers. */
        public Builder heartbeat(Duration interval) {
            this.heartbeat = positive(interval);
            return this;
        }

        /** Whether to reconnect, which is the default. If not, every call after a loss fails with its cause. */
        public Builder reconnect(boolean reconnect) {
            this.reconnect = reconnect;
            return this;
        }

        /** When this client reads too slowly, the broker drops the oldest events that wait for it. By default it disconnects it. */
        public Builder dropOldestWhenSlow() {
            this.whenSlow = "";
            return this;
        }

        /** As {@link #dropOldestWhenSlow}, but the first to go are the events that a newer one with the same value of this field follows. */
        public Builder keepNewestWhenSlow(String keyField) {
            if (keyField.isBlank()) {
                throw new IllegalArgumentException("the key field has no name");
            }
            this.whenSlow = keyField;
            return this;
        }

        /** Logs in with a password. Without TLS it travels as plain text. */
        public Builder login(String user, String password) {
            this.credentials = new Credentials(requireNonNull(user), requireNonNull(password));
            return this;
        }

        /** Logs in with a token, which names its user. */
        public Builder token(String token) {
            return login("", token);
        }

        /** Uses TLS, and verifies the broker's certificate and host name against the authorities that Java trusts. */
        public Builder tls() {
            this.usesTls = true;
            return this;
        }

        /** As {@link #tls()}, trusting only the authorities in this PEM file. */
        public Builder tls(Path authorities) {
            this.authorities = requireNonNull(authorities);
            return tls();
        }

        /** Uses TLS, and shows the broker this certificate. Both are PEM files, and the key is in PKCS #8. */
        public Builder certificate(Path certificate, Path key) {
            this.certificate = requireNonNull(certificate);
            this.key = requireNonNull(key);
            return tls();
        }

        public Builder listener(ConnectionListener listener) {
            this.listener = requireNonNull(listener);
            return this;
        }

        /** Connects. This first attempt is not repeated: if it fails, on every server of a list, it throws. */
        public SluiceClient connect() {
            return new SluiceClient(settings());
        }

        /** Only the calls that manage filter sets and queues. It connects when one is made. */
        public SluiceAdmin admin() {
            return adminWith(settings());
        }

        private Session.Settings settings() {
            SslContext tls;
            try {
                tls = usesTls ? Tls.forClient(authorities, certificate, key) : null;
            } catch (IOException e) {
                throw new SluiceException(SluiceException.Code.BAD_REQUEST, false, String.valueOf(e.getMessage()));
            }
            return new Session.Settings(servers, timeout, heartbeat, reconnect, whenSlow, credentials, tls, listener);
        }

        private static Duration positive(Duration duration) {
            if (duration.compareTo(Duration.ofMillis(1)) < 0 || duration.toDays() > 3650) {
                throw new IllegalArgumentException("a duration is from 1 ms to 10 years, not " + duration);
            }
            return duration;
        }
    }
}
