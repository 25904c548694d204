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
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongConsumer;

/** This broker's end of a bridge.  */
final class LocalEndpoint implements Endpoint {
    /** A queue on {@code #} takes dead letters too, unless it has a limit on tries. A bridge never uses a try. */
    private static final QueueSettings SETTINGS = new QueueSettings(0, false, 0, 0, 0, 0, 1, null);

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
        if (lagWhileClosed().isEmpty()) {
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
                sink);
    }

    @Override
    public Sink openSink(DeadLetters unused) {
        String self = await(inbox.brokerId());
        Map<String, Position> stored = new ConcurrentHashMap<>(await(inbox.positions("", name)));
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
            public CompletableFuture<?> write(String partition, List<BridgedEvent> events) {
                return inbox.write(
                                User.BRIDGES,
                                name,
                                new Inbox.Key("", name, partition),
                                stored.getOrDefault(partition, Position.START),
                                spec.into().isEmpty()
                                        ? events
                                        : events.stream()
                                                .map(event -> event.withTopic(spec.into()))
                                                .toList())
                        .thenAccept(written -> {
                            stored.put(partition, written.position());
                            onDeadLetters.accept(written.deadLetters());
                        });
            }
        };
    }

    CompletableFuture<?> addDeadLetter(BridgedEvent event, String reason) {
        return inbox.addDeadLetter(name, event, reason).thenRun(() -> onDeadLetters.accept(1));
    }

    /** Empty if there is no queue. */
    @Override
    public OptionalLong lagWhileClosed() {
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
        if (lagWhileClosed().isPresent()) {
            await(queues.delete(User.ANYONE, QueueSource.queueOf(id)));
        }
    }
}
