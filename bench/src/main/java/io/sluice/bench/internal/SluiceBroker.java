package io.sluice.bench.internal;

import io.sluice.client.Message;
import io.sluice.client.SluiceClient;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Sluice in a process of its own. */
public final class SluiceBroker implements MeasuredBroker {
    private static final String READY = "listening on ";

    private final @Nullable String address;
    private final List<String> command;

    private SluiceBroker(@Nullable String address, List<String> command) {
        this.address = address;
        this.command = command;
    }

    public static SluiceBroker runningAt(String address) {
        return new SluiceBroker(address, List.of());
    }

    /** The command runs {@code serve} on a free port. */
    public static SluiceBroker startedBy(List<String> command) {
        return new SluiceBroker(null, command);
    }

    @Override
    public String name() {
        return "Sluice";
    }

    @Override
    public Connections start() throws IOException {
        if (address != null) {
            return new Connections(address, null);
        }
        ChildProcess child = new ChildProcess(command);
        return new Connections(child.awaitLine(READY), child);
    }

    /** The connections of one measurement. They use a topic of their own, so a broker's other users are not involved. */
    public static final class Connections implements Running {
        private final String topic =
                "bench-" + Integer.toHexString(ThreadLocalRandom.current().nextInt(1 << 12));
        private final String address;
        private final @Nullable ChildProcess child;
        private final List<SluiceClient> clients = new ArrayList<>();

        private Connections(String address, @Nullable ChildProcess child) {
            this.address = address;
            this.child = child;
        }

        @Override
        public Publisher publisher() {
            SluiceClient client = connect();
            return body -> client.send(Message.of(topic, body));
        }

        @Override
        public void subscribe(Runnable onEvent) {
            connect().subscribe(topic, "", message -> onEvent.run());
        }

        /** Subscribes to all the filters on one further connection, and checks what that receives. */
        void subscribe(Data data) {
            SluiceClient client = connect();
            AtomicInteger matches = new AtomicInteger();
            Consumer<Message> counter = message -> matches.lazySet(matches.get() + 1);
            data.filters.stream()
                    .map(filter -> client.subscribeAsync(topic, filter, counter))
                    .toList()
                    .forEach(CompletableFuture::join);
            data.check("the broker", event -> {
                matches.set(0);
                client.publish(topic, data.events.get(event));
                // Unsubscribing returns once the handlers have had every earlier event.
                client.subscribe(topic, "FALSE", counter).unsubscribe();
                return matches.get();
            });
        }

        @Override
        public void close() {
            clients.forEach(SluiceClient::close);
            if (child != null) {
                child.close();
            }
        }

        private SluiceClient connect() {
            clients.add(SluiceClient.builder(address).reconnect(false).connect());
            return clients.get(clients.size() - 1);
        }
    }
}
