package io.sluice.amqp.internal;

import io.sluice.broker.internal.queue.QueueService;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The names that AMQP connections must agree about: JMS client ids, and shared subscriptions that are not durable. For any thread. */
final class SharedNames {
    /** Starts the name of a queue that ends with its last consumer. */
    static final String TRANSIENT = "$jms-shared:";

    private final QueueService queues;
    private final Set<List<String>> clientIds = ConcurrentHashMap.newKeySet();
    private final Map<String, Integer> consumers = new HashMap<>();

    /** Only before the store's thread starts. */
    SharedNames(QueueService queues) {
        this.queues = queues;
        queues.queueNamesWith(TRANSIENT).forEach(queues::discard);
    }

    /** False if another connection of that user has it. */
    boolean claimClientId(String user, String id) {
        return clientIds.add(List.of(user, id));
    }

    void releaseClientId(String user, String id) {
        clientIds.remove(List.of(user, id));
    }

    synchronized void join(String queue) {
        consumers.merge(queue, 1, Integer::sum);
    }

    /** The deletion is posted under the lock, so that it comes before any later consumer's making of the queue. */
    synchronized void leave(String queue) {
        if (consumers.computeIfPresent(queue, (name, count) -> count == 1 ? null : count - 1) == null) {
            queues.discard(queue);
        }
    }
}
