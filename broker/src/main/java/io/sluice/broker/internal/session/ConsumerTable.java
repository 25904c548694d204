package io.sluice.broker.internal.session;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.limits.Footprint;
import io.sluice.broker.internal.limits.SubscriptionQuota;
import io.sluice.broker.internal.queue.QueueConsumer;
import io.sluice.broker.internal.queue.QueueRequest;
import io.sluice.broker.internal.queue.QueueService;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A connection's consumers of queues, under its own ids. It belongs to the connection's thread. */
final class ConsumerTable {
    /** A consumer with its dispatcher. */
    private static final int CONSUMER_BYTES = 1024;

    /** A consumer, and how many of the requests for it have not been answered. */
    private static final class Attachment {
        final QueueConsumer consumer;
        int unanswered;

        Attachment(QueueConsumer consumer) {
            this.consumer = consumer;
        }

        /** A durable subscription has one consumer, and is counted itself. */
        Footprint footprint() {
            return new Footprint(consumer.queue().isGroup() ? 1 : 0, 0, 0);
        }
    }

    private final QueueService queues;
    private final SubscriptionQuota quota;
    private final SubscriptionQuota.Account account;
    private final Map<Integer, Attachment> attachments = new HashMap<>(0);

    ConsumerTable(QueueService queues, SubscriptionQuota quota, SubscriptionQuota.Account account) {
        this.queues = queues;
        this.quota = quota;
        this.account = account;
    }

    Set<Integer> ids() {
        return attachments.keySet();
    }

    @Nullable
    QueueConsumer get(int id) {
        Attachment attachment = attachments.get(id);
        return attachment == null ? null : attachment.consumer;
    }

    /** Throws {@link SluiceException} if there is no room. Otherwise {@code freeId} runs, and the consumer takes the id. */
    void add(int id, QueueConsumer consumer, Runnable freeId) {
        Attachment attachment = new Attachment(consumer);
        account.check(attachment.footprint());
        quota.reserveForClient(CONSUMER_BYTES);
        freeId.run();
        account.add(attachment.footprint());
        attachments.put(id, attachment);
    }

    /** Has the store decide a request for the consumer of that id, which is forgotten if that leaves it unattached. */
    void answerAfter(RequestBatch batch, int id, QueueRequest request) {
        Attachment attachment = requireNonNull(attachments.get(id));
        batch.answerAfter(id, request);
        attachment.unanswered++;
        batch.answers.afterWriting.add(() -> {
            attachment.unanswered--;
            forgetIfDetached(id);
        });
    }

    void end(RequestBatch batch, int id, boolean hasFailed) {
        Attachment attachment = attachments.get(id);
        if (attachment != null) {
            forget(id);
            batch.changes.addTask(queues.detach(attachment.consumer, hasFailed));
        }
    }

    void forgetIfDetached(int id) {
        Attachment attachment = attachments.get(id);
        if (attachment != null && attachment.unanswered == 0 && !attachment.consumer.isAttached()) {
            forget(id);
        }
    }

    private void forget(int id) {
        account.remove(requireNonNull(attachments.remove(id)).footprint());
        quota.addForClient(-CONSUMER_BYTES);
    }
}
