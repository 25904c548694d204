package io.sluice.broker.internal.protocol.mqtt;

import io.sluice.broker.internal.queue.QueueService;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.random.RandomGenerator;
import java.util.regex.Pattern;

/** Names the queues and the bindings of MQTT sessions, and deletes each with its last user. For any thread. */
final class SessionQueues {
    private static final String SHARED = "$share:";
    private static final String OWN = "$mqtt:";
    private static final Pattern NOT_PLAIN = Pattern.compile("[^\\w.-]");
    private static final int MAX_LABEL = 64;

    private record Share(String name, String pattern) {}

    private final QueueService queues;
    private final RandomGenerator random;
    private final Map<Share, String> shares = new HashMap<>();
    private final Map<String, Integer> users = new HashMap<>();

    SessionQueues(QueueService queues, RandomGenerator random) {
        this.queues = queues;
        this.random = random;
    }

    /** The session's one queue. Its publisher id is random, so no later session of that client gets the same name. */
    static String queueOf(Session session) {
        return nameOf(OWN, session.clientId, session.publisherId);
    }

    /** A name is never used again, so that a deletion which is still on its way cannot hit a newcomer. */
    synchronized String acquire(TopicFilter filter, String clientId) {
        String fresh = filter.isShared()
                ? nameOf(SHARED, filter.share(), random.nextLong())
                : nameOf(OWN, clientId, random.nextLong());
        return retain(
                filter,
                filter.isShared() ? shares.getOrDefault(new Share(filter.share(), filter.pattern()), fresh) : fresh);
    }

    private String retain(TopicFilter filter, String name) {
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

    /** As {@link #release}, for a session that has ended. */
    void releaseAll(Session session) {
        session.subscriptions().forEach(this::release);
        if (session.hasQueue) {
            queues.discard(queueOf(session));
        }
    }

    /** Takes up the queues of the stored sessions, and deletes those that no session has, as after a crash. */
    synchronized void load(Collection<Session> sessions) {
        Set<String> unused = new LinkedHashSet<>(queues.queueNamesWith(SHARED));
        unused.addAll(queues.queueNamesWith(OWN));
        for (Session session : sessions) {
            session.hasQueue = unused.remove(queueOf(session));
            for (Session.Subscription subscription : session.subscriptions()) {
                unused.remove(retain(subscription.filter(), subscription.queue()));
                session.hasQueue |= subscription.isBinding();
            }
        }
        unused.forEach(queues::discard);
    }

    private static String nameOf(String prefix, String label, long number) {
        String plain = NOT_PLAIN.matcher(label).replaceAll("_");
        return prefix + plain.substring(0, Math.min(plain.length(), MAX_LABEL)) + ":" + Long.toHexString(number);
    }
}
