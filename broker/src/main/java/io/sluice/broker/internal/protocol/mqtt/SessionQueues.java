package io.sluice.broker.internal.protocol.mqtt;

import io.sluice.broker.internal.queue.QueueService;
import java.util.HashMap;
import java.util.Map;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;

/** Names the queues of MQTT subscriptions, and deletes each with its last user. For any thread. */
final class SessionQueues {
    private static final String SHARED = "$share:";
    private static final String OWN = "$mqtt:";

    private record Share(String name, String pattern) {}

    private final QueueService queues;
    private final RandomGenerator random;
    private final Map<Share, String> shares = new HashMap<>();
    private final Map<String, Integer> users = new HashMap<>();

    SessionQueues(QueueService queues, RandomGenerator random) {
        this.queues = queues;
        this.random = random;
    }

    /** A name is never used again, so that a deletion which is still on its way cannot hit a newcomer. */
    synchronized String acquire(TopicFilter filter, String clientId) {
        String label = (filter.isShared() ? filter.share() : clientId)
                .replaceAll("[^\\w.-]", "_")
                .replaceFirst("(.{64}).*", "$1");
        String fresh = (filter.isShared() ? SHARED : OWN) + label + ":" + Long.toHexString(random.nextLong());
        return retain(
                filter,
                filter.isShared() ? shares.getOrDefault(new Share(filter.share(), filter.pattern()), fresh) : fresh);
    }

    synchronized String retain(TopicFilter filter, String name) {
        if (!name.isEmpty()) {
            users.merge(name, 1, Integer::sum);
            if (filter.isShared()) {
                shares.put(new Share(filter.share(), filter.pattern()), name);
            }
        }
        return name;
    }

    /** Only once the store has had every request about it from this user. */
    synchronized void release(Session.Subscription subscription) {
        String name = subscription.queue();
        if (!name.isEmpty() && users.computeIfPresent(name, (unused, count) -> count == 1 ? null : count - 1) == null) {
            shares.remove(
                    new Share(
                            subscription.filter().share(), subscription.filter().pattern()),
                    name);
            queues.discard(name);
        }
    }

    /** Deletes those of the stored ones that no session has, as after a crash. */
    synchronized void deleteUnused() {
        Stream.of(SHARED, OWN)
                .flatMap(prefix -> queues.queueNamesWith(prefix).stream())
                .filter(name -> !users.containsKey(name))
                .forEach(queues::discard);
    }
}
