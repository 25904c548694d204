package io.sluice.broker.internal.protocol.mqtt;

import io.sluice.broker.internal.event.InboundMessage;
import io.sluice.broker.internal.limits.SubscriptionQuota;
import io.sluice.broker.internal.protocol.ClientMemory;
import io.sluice.broker.internal.queue.QueueService;
import io.sluice.broker.internal.routing.PublishBatch;
import io.sluice.broker.internal.routing.Router;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.runtime.Log;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.security.Users;
import io.sluice.broker.internal.store.SessionStateStore;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.core.internal.codec.RecordWriter;
import io.sluice.core.internal.read.EventBatch;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Stores wills from their client's CONNECT on, so that they outlast the broker, and publishes them. For any thread. */
final class Wills {
    private static final String NAMESPACE = "mqtt-will";

    private final QueueService store;
    private final Router router;
    private final Users users;
    private final SubscriptionQuota.Account account;
    private final Clock clock;

    Wills(QueueService store, Router router, Users users, SubscriptionQuota.Account account, Clock clock) {
        this.store = store;
        this.router = router;
        this.users = users;
        this.account = account;
        this.clock = clock;
    }

    /** Those that were still owed when the broker last stopped. */
    List<Will> load() {
        List<Will> owed = new ArrayList<>();
        store.loadSessionState(NAMESPACE, (clientId, value) -> {
            Will will = new Will(clientId, value.bytes(), new ClientMemory(account));
            will.memory.add((long) Will.OVERHEAD_BYTES + will.stored().length);
            owed.add(will);
        });
        return owed;
    }

    /** It is not waited for: whatever its client publishes is written after it, and syncs it too. */
    void keep(Will will) {
        write(will, new RecordWriter().bytes(will.stored()).toArray());
    }

    void forget(Will will) {
        will.memory.close();
        write(will, null);
    }

    /** Publishes the will if its owner still may, and forgets it. {@code whenDone} runs on any thread, perhaps this one. */
    void publish(Will will, Runnable whenDone) {
        Consumer<@Nullable SluiceException> finish = refusal -> {
            if (refusal != null) {
                Log.warn(Log.oneLine("the will of '" + will.clientId + "' was refused: " + refusal.getMessage()));
            }
            // It stays charged until it is routed, since nothing else limits how many wills can wait.
            forget(will);
            whenDone.run();
        };
        InboundMessage event = will.take(clock);
        User owner = users.named(will.owner);
        SluiceException fault = owner.equals(User.NOBODY)
                ? new SluiceException(Code.FORBIDDEN, false, "the user '" + will.owner + "' has been removed")
                : event.fault(Integer.MAX_VALUE, owner);
        if (fault != null) {
            finish.accept(fault);
            return;
        }
        PublishBatch batch = router.newBatch(new EventBatch(), PublishBatch.Kind.PLAIN, null);
        batch.add(event);
        // In a queue of its own, so that a slow subscriber to one will holds up no other.
        router.newQueue()
                .add(
                        batch,
                        refusals -> finish.accept(
                                refusals.isEmpty() ? null : refusals.get(0).cause()));
    }

    private void write(Will will, byte @Nullable [] value) {
        store.settle(
                List.of(),
                List.of(new SessionStateStore.Change(NAMESPACE, will.clientId, value)),
                false,
                failure -> {});
    }
}
