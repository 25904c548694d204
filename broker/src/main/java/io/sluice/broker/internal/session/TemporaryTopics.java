package io.sluice.broker.internal.session;

import io.sluice.broker.internal.limits.Footprint;
import io.sluice.broker.internal.limits.SubscriptionQuota;
import io.sluice.broker.internal.queue.QueueService;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.ReplyTo;
import io.sluice.client.internal.Storage;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;

/** Which session owns each temporary topic. A temporary queue has its topic's name. For any thread. */
public final class TemporaryTopics {
    /** An entry here, and one in its owner's set, without the name. */
    private static final int ENTRY_BYTES = 160;

    private final ConcurrentMap<String, Owner> owners = new ConcurrentHashMap<>();
    private final QueueService queues;

    public TemporaryTopics(QueueService queues) {
        this.queues = queues;
    }

    /** Only before the store's thread starts. Those who made them have gone. */
    public void discardStoredQueues() {
        queues.queueNamesWith(ReplyTo.TEMPORARY).forEach(queues::discard);
    }

    public boolean exists(String topic) {
        return owners.containsKey(topic);
    }

    private static final class Claim {
        /** If not, it ends with its last subscription. */
        boolean lastsUntilReleased;

        boolean hasQueue;
        int subscriptions;
    }

    /** One session's topics. It belongs to that session's thread. */
    final class Owner {
        private final SubscriptionQuota.Account account;

        private final Map<String, Claim> topics = new HashMap<>(0);

        Owner(SubscriptionQuota.Account account) {
            this.account = account;
        }

        /** Throws {@link SluiceException} if another session has the topic, or there is no room. */
        void claim(String topic, boolean makesQueue) {
            Claim claim = take(topic);
            claim.lastsUntilReleased = true;
            claim.hasQueue |= makesQueue;
        }

        /** As {@link #claim}, for a subscription that is about to be made. */
        void claimForSubscription(String topic) {
            take(topic);
        }

        void onSubscribed(String topic) {
            take(topic).subscriptions++;
        }

        void onUnsubscribed(String topic, RequestBatch batch) {
            Claim claim = topics.get(topic);
            if (claim != null && --claim.subscriptions == 0 && !claim.lastsUntilReleased) {
                release(topic, batch);
            }
        }

        private Claim take(String topic) {
            if (!topics.containsKey(topic)) {
                if (Storage.nameFault(topic.substring(1)) != null) {
                    throw new SluiceException(
                            Code.BAD_TOPIC,
                            false,
                            "a temporary topic has no wildcards, and at most " + Storage.MAX_NAME_BYTES + " bytes");
                }
                account.check(footprintOf(topic));
                if (owners.putIfAbsent(topic, this) != null) {
                    throw new SluiceException(
                            Code.FORBIDDEN, false, topic + " is another connection's temporary destination");
                }
                account.add(footprintOf(topic));
            }
            return topics.computeIfAbsent(topic, unused -> new Claim());
        }

        boolean has(String topic) {
            return topics.containsKey(topic);
        }

        void release(String topic, RequestBatch batch) {
            Claim claim = topics.remove(topic);
            if (claim != null) {
                owners.remove(topic);
                account.remove(footprintOf(topic));
                if (claim.hasQueue) {
                    batch.changes.addTask(failure -> queues.discard(topic));
                }
            }
        }

        List<String> topics() {
            return List.copyOf(topics.keySet());
        }
    }

    private static Footprint footprintOf(String topic) {
        return new Footprint(0, 0, ENTRY_BYTES + Footprint.bytesOf(topic));
    }
}
