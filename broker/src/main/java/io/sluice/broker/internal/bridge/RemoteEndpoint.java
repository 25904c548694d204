package io.sluice.broker.internal.bridge;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.runtime.Log;
import io.sluice.broker.internal.security.User;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.Credentials;
import io.sluice.client.internal.HttpTransport;
import io.sluice.client.internal.JsonObject;
import io.sluice.client.internal.JsonText;
import io.sluice.client.internal.Servers;
import io.sluice.client.internal.Tls;
import io.sluice.core.internal.codec.RecordWriter;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Another Sluice, through its HTTP routes. */
final class RemoteEndpoint implements Endpoint {
    private static final List<String> SETTINGS = List.of("user", "password", "token", "tls", "ca", "cert", "key");
    private static final Duration TIMEOUT = Duration.ofSeconds(30);

    /** What a batch adds to an event, at most. */
    private static final int FRAMING_BYTES = 64;

    private final BridgeSpec spec;
    private final HttpTransport http;
    private final String queue;
    private final String inbox;

    RemoteEndpoint(BridgeSpec spec, String id) {
        this.spec = spec;
        this.http = transportFor(spec);
        this.queue = "/queues/" + HttpTransport.encode(QueueSource.queueOf(id));
        this.inbox = "/inboxes/" + HttpTransport.encode(id);
    }

    @Override
    public Source openSource(Sink sink) {
        Bridge.checkDiffer(sink.id(), describeInbox().string("broker", ""));
        if (!exists(queue)) {
            JsonObject definition = JsonObject.EMPTY
                    .with("topic", JsonText.of(spec.sourcePattern()))
                    .with("exclusive", new JsonText("true"))
                    .with("max_tries", JsonText.of(1));
            definition = spec.set().isEmpty()
                    ? definition.with("where", JsonText.of(spec.filter()))
                    : definition.with("set", JsonText.of(spec.set()));
            byte[] unused = http.call("PUT", queue, definition.toJson());
        }
        return new QueueSource(
                (acknowledged, mayWait) -> Outlet.Taken.read(http.call(
                        "POST",
                        queue + "/forward?after=" + acknowledged + "&target=" + sink.id() + "&wait=" + mayWait,
                        null)),
                () -> objectOf(http.get(queue)).number("events"),
                sink);
    }

    @Override
    public Sink openSink(DeadLetters deadLetters) {
        return new RemoteSink(describeInbox(), deadLetters);
    }

    @Override
    public void forget() {
        if (!spec.isPull() || exists(queue)) {
            byte[] unused = http.call("DELETE", spec.isPull() ? queue : inbox, null);
        }
    }

    private final class RemoteSink implements Sink {
        private final String id;
        private final int maxEventBytes;
        private final DeadLetters deadLetters;
        private final ExecutorService poster =
                Executors.newSingleThreadExecutor(task -> new Thread(task, "sluice-bridge-post"));
        private volatile Position stored;

        /** So that a batch which is tried again makes its letters once. */
        private Position lastLetter = Position.START;

        RemoteSink(JsonObject described, DeadLetters deadLetters) {
            this.id = described.string("broker", "");
            this.maxEventBytes = (int) described.number("max_event_bytes") - FRAMING_BYTES;
            this.stored = Position.parse(described.string("position", ""));
            this.deadLetters = deadLetters;
        }

        @Override
        public String id() {
            return id;
        }

        @Override
        public Map<String, Position> positions() {
            return Map.of("", stored);
        }

        @Override
        public CompletableFuture<?> write(String partition, Position after, List<BridgedEvent> events) {
            // The bridge's thread stays free to report a target that hangs.
            return CompletableFuture.runAsync(() -> post(events), poster);
        }

        @Override
        public void close() {
            poster.shutdownNow();
        }

        private void post(List<BridgedEvent> events) {
            List<BridgedEvent> sent = new ArrayList<>();
            for (BridgedEvent event : events) {
                SluiceException fault = event.toMessage().fault(maxEventBytes, User.ANYONE);
                if (fault == null) {
                    sent.add(event);
                } else if (event.position().isAfter(lastLetter)) {
                    Waits.await(deadLetters.add(event, String.valueOf(fault.getMessage())));
                    lastLetter = event.position();
                }
            }
            byte[] body = new Batch("", sent, events.get(events.size() - 1).position())
                    .writeTo(new RecordWriter())
                    .toArray();
            stored = Position.parse(
                    objectOf(http.post(inbox + "?after=" + stored, body)).string("position", ""));
        }
    }

    private JsonObject describeInbox() {
        try {
            return objectOf(http.get(inbox));
        } catch (SluiceException e) {
            throw e.code() == Code.NOT_FOUND
                    ? new SluiceException(
                            Code.BAD_REQUEST, false, spec.servers() + " is a Sluice without bridges; upgrade it")
                    : e;
        }
    }

    private boolean exists(String path) {
        try {
            return http.get(path).length > 0;
        } catch (SluiceException e) {
            if (e.code() != Code.NOT_FOUND) {
                throw e;
            }
            return false;
        }
    }

    private static JsonObject objectOf(byte[] answer) {
        return new JsonText(new String(answer, UTF_8)).object();
    }

    private static HttpTransport transportFor(BridgeSpec spec) {
        Map<String, String> settings = spec.settings();
        for (String key : settings.keySet()) {
            if (!SETTINGS.contains(key)) {
                throw wrong("a bridge to Sluice has no setting '" + Log.oneLine(key) + "'; there are "
                        + String.join(", ", SETTINGS));
            }
        }
        if (!settings.getOrDefault("tls", "true").matches("true|false")) {
            throw wrong("the setting tls is true or false");
        }
        if (settings.containsKey("cert") != settings.containsKey("key")) {
            throw wrong("the settings cert and key go together");
        }
        Function<String, @Nullable Path> file =
                key -> settings.containsKey(key) ? Path.of(requireNonNull(settings.get(key))) : null;
        boolean usesTls =
                "true".equals(settings.get("tls")) || settings.containsKey("ca") || settings.containsKey("cert");
        String secret = settings.getOrDefault("password", settings.get("token"));
        try {
            return new HttpTransport(
                    Servers.parse(spec.servers()),
                    secret == null ? null : new Credentials(settings.getOrDefault("user", ""), secret),
                    usesTls ? Tls.forClient(file.apply("ca"), file.apply("cert"), file.apply("key")) : null,
                    TIMEOUT);
        } catch (IOException | IllegalArgumentException e) {
            throw wrong(String.valueOf(e.getMessage()));
        }
    }

    private static SluiceException wrong(String reason) {
        return new SluiceException(Code.BAD_REQUEST, false, reason);
    }
}
