package io.sluice.broker.internal.bridge;

import static io.sluice.broker.internal.bridge.Waits.await;

import io.sluice.broker.internal.queue.QueueAdmin;
import io.sluice.broker.internal.queue.QueueSpec;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.store.QueueSettings;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongConsumer;

/** This broker's end of a bridge. */
final class LocalEndpoint implements Endpoint {
    /** A queue on {@code #} takes dead letters too, unless it has a limit on tries. A bridge never uses a try. */
    private static final QueueSettings SETTINGS = new QueueSettings(0, false, 0, 0, 0, 0, 1, null);

    /** Enough for reading, matching and syncing to overlap. */
    private static final int WINDOW = 4;

    private final String name;
    private final String id;
    private final BridgeSpec spec;

    private final QueueAdmin queues;
    private final Outlet outlet;
    private final Inbox inbox;
    private final LongConsumer onDeadLetters;

    LocalEndpoint(
            String name,
            String id,
            BridgeSpec spec,
            QueueAdmin queues,
            Outlet outlet,
            Inbox inbox,
            LongConsumer onDeadLetters) {
        this.name = name;
        this.id = id;
        this.spec = spec;

        this.queues = queues;
        this.outlet = outlet;
        this.inbox = inbox;
        this.onDeadLetters = onDeadLetters;
    }

    @Override
    public Source openSource(Sink sink) {
        String queue = QueueSource.queueOf(id);
        if (depth().isEmpty()) {
            await(queues.create(
                    User.BRIDGES,
                    queue,
                    new QueueSpec(
                            true,
                            spec.sourcePattern(),
                            spec.filter(),
                            spec.set().isEmpty() ? null : spec.set(),
                            SETTINGS),
                    null));
        }
        return new QueueSource(
                (acknowledged, mayWait) -> await(outlet.take(User.BRIDGES, queue, acknowledged, sink.id(), mayWait)),
                () -> depth().orElse(0),
                sink);
    }

    @Override
    public Sink openSink(DeadLetters unused) {
        String self = await(inbox.brokerId());
        Map<String, Position> stored = await(inbox.positions("", name));
        Inbox.Writer writer = inbox.newWriter(User.BRIDGES, name);
        return new Sink() {
            @Override
            public String id() {
                return self;
            }

            @Override
            public Map<String, Position> positions() {
                return stored;
            }

            @Override
            public int window() {
                return WINDOW;
            }

            @Override
            public CompletableFuture<?> write(String partition, Position after, List<BridgedEvent> events) {
                List<BridgedEvent> renamed = spec.into().isEmpty()
                        ? events
                        : events.stream()
                                .map(event -> event.withTopic(spec.into()))
                                .toList();
                return writer.write(new Inbox.Key("", name, partition), after, renamed)
                        .thenAccept(written -> onDeadLetters.accept(written.deadLetters()));
            }
        };
    }

    CompletableFuture<?> addDeadLetter(BridgedEvent event, String reason) {
        return inbox.addDeadLetter(name, event, reason).thenRun(() -> onDeadLetters.accept(1));
    }

    /** Of the queue that keeps its events, or empty if there is none. */
    OptionalLong depth() {
        try {
            return OptionalLong.of(
                    await(queues.get(User.ANYONE, QueueSource.queueOf(id))).events());
        } catch (SluiceException e) {
            if (e.code() != Code.NOT_FOUND) {
                throw e;
            }
            return OptionalLong.empty();
        }
    }

    @Override
    public void forget() {
        await(inbox.forget("", name));
        if (depth().isPresent()) {
            await(queues.delete(User.ANYONE, QueueSource.queueOf(id)));
        }
    }
}
