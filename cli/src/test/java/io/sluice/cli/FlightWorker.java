package io.sluice.cli;

import io.sluice.client.Message;
import io.sluice.client.SluiceClient;
import io.sluice.client.SubscribeOptions;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/**
 * A worker process, which publishes {@code ROW|ID} for each match of each flight. Its arguments are the broker's address,
 * and the event at which it hangs until it is killed, or 0.
 */
final class FlightWorker {
    private FlightWorker() {}

    public static void main(String[] arguments) {
        int hangsAt = Integer.parseInt(arguments[1]);
        AtomicInteger seen = new AtomicInteger();
        try (SluiceClient client = SluiceClient.connect(arguments[0])) {
            var work = client.map(SubscribeOptions.queue("work"), flight -> {
                if (seen.incrementAndGet() == hangsAt) {
                    System.out.println("hanging");
                    while (true) {
                        LockSupport.park();
                    }
                }
                // Slower than the publisher, so that there is always work on its way when something is killed.
                LockSupport.parkNanos(TimeUnit.MICROSECONDS.toNanos(500));
                return resultsOf(flight);
            });
            System.out.println("working");
            work.completion().join();
        }
    }

    private static List<Message> resultsOf(Message flight) {
        return flight.matches().stream()
                .map(id -> Message.of("results", flight.headers().get("row") + "|" + id))
                .toList();
    }
}
