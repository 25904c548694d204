package io.sluice.broker;

import static java.util.Objects.requireNonNull;

import io.sluice.client.SluiceClient;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;

/** Brokers and clients on loopback, closed after each test. */
abstract class BrokerFixture {
    private final Deque<AutoCloseable> opened = new ArrayDeque<>();

    Broker start(Broker.Builder settings) throws IOException {
        return closeLater(settings.start());
    }

    static Broker.Builder settings() {
        return Broker.builder().port(0).threads(3);
    }

    SluiceClient connect(Broker broker) {
        return closeLater(
                SluiceClient.builder(broker.address()).reconnect(false).connect());
    }

    <T extends AutoCloseable> T closeLater(T resource) {
        opened.push(resource);
        return resource;
    }

    static <T> T next(BlockingQueue<T> queue) throws InterruptedException {
        return requireNonNull(queue.poll(30, TimeUnit.SECONDS), "nothing arrived");
    }

    @AfterEach
    void closeAll() throws Exception {
        while (!opened.isEmpty()) {
            opened.pop().close();
        }
    }
}
