package io.sluice.broker.internal.session;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.delivery.Delivery;
import io.sluice.broker.internal.delivery.DeliveryBatch;
import io.sluice.broker.internal.delivery.OutboundMemory;
import io.sluice.broker.internal.delivery.Outbox;
import io.sluice.broker.internal.delivery.OutboxCursor;
import io.sluice.broker.internal.queue.Disposition;
import io.sluice.broker.internal.queue.QueueConsumer;
import io.sluice.broker.internal.queue.Settlement;
import io.sluice.broker.internal.runtime.SerialExecutor;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.security.Users;
import io.sluice.client.SluiceException;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A queue's consumer inside the broker: a session with no socket, which has a user's rights and obeys the same limits as
 * a client's. If it is refused or detached, it joins again until it is closed. It belongs to its executor's thread.
 */
public final class InternalConsumer {
    private static final long REJOIN_MILLIS = 1000;

    /** Is called on the executor. */
    public interface Handler {
        /** At most the window's number of events are unsettled at a time. */
        void onEvent(Lease event);

        /** The consumer has been refused or detached, and will try again. */
        void onDetached(SluiceException reason);
    }

    /** Makes consumers that share one executor. */
    public static final class Factory {
        private final SessionFactory sessions;
        private final OutboundMemory memory;
        private final Users users;
        private final SerialExecutor executor;
        private final Set<InternalConsumer> open = new LinkedHashSet<>();

        public Factory(SessionFactory sessions, OutboundMemory memory, Users users, SerialExecutor executor) {
            this.sessions = sessions;
            this.memory = memory;
            this.users = users;
            this.executor = executor;
        }

        /**
         * Starts to consume with the rights of {@code owner}. The handler is first called after this has returned.
         *
         * @param label stands for a client's protocol and address in listings
         */
        public InternalConsumer join(String label, String owner, JoinSpec spec, Handler handler) {
            InternalConsumer consumer = new InternalConsumer(this, label, () -> users.named(owner), spec, handler);
            open.add(consumer);
            consumer.join();
            return consumer;
        }

        /** For any thread. Gives each consumer the rights that its owner has now. */
        public void onUsersChanged() {
            executor.execute(() -> open.forEach(InternalConsumer::rejoinIfRightsChanged));
        }
    }

    /** An unsettled event. Its bytes stay charged to the broker's buffers until it is released or settled. */
    public final class Lease {
        private final QueueConsumer consumer;
        private final long offset;
        private @Nullable DeliveryBatch batch;
        private @Nullable Delivery delivery;

        private Lease(QueueConsumer consumer, DeliveryBatch batch, Delivery delivery) {
            this.consumer = consumer;
            this.offset = delivery.offset();
            this.batch = batch;
            this.delivery = delivery;
            batch.chargeTo(memory);
        }

        /** Until {@link #release}. Its bytes never move, so any thread may read them. */
        public Delivery delivery() {
            return requireNonNull(delivery, "the event has been released");
        }

        /** Lets go of the event's bytes. The event can still be settled, or else is given back when the consumer closes. */
        public void release() {
            if (batch != null) {
                batch.releaseFrom(memory);
                batch = null;
                delivery = null;
            }
        }

        public void accept() {
            settle(new Settlement(consumer, offset, Disposition.ACCEPTED));
        }

        /** The arguments are those of {@link Settlement}. */
        public void fail(String reason, long minPauseMillis) {
            settle(new Settlement(consumer, offset, Disposition.FAILED, reason, minPauseMillis));
        }

        private void settle(Settlement settlement) {
            release();
            if (!session.isClosed()) {
                session.settle(settlement);
                session.flush();
            }
        }
    }

    private final OutboundMemory memory;
    private final SerialExecutor executor;
    private final Set<InternalConsumer> open;
    private final Supplier<User> owner;
    private final JoinSpec spec;
    private final Handler handler;
    private final Outbox outbox;
    private final OutboxCursor cursor;
    private final ClientSession session;
    private @Nullable Future<?> rejoining;

    private InternalConsumer(Factory factory, String label, Supplier<User> owner, JoinSpec spec, Handler handler) {
        SessionFactory sessions = factory.sessions;
        this.memory = factory.memory;
        this.executor = factory.executor;
        this.open = factory.open;
        this.owner = owner;
        this.spec = spec;
        this.handler = handler;
        this.outbox = sessions.newOutbox(executor, new Outbox.Owner() {
            @Override
            public void onOutput() {
                read();
            }

            @Override
            public void onTooSlow(String reason) {
                throw new IllegalStateException("an outbox that is always emptied cannot be slow: " + reason);
            }
        });
        this.cursor = new OutboxCursor(outbox);
        this.session = sessions.newSession(label, outbox, executor, this::read);
    }

    /** As {@link Outbox#isMemoryShort}. */
    public boolean isMemoryShort() {
        return outbox.isMemoryShort();
    }

    /** Gives the unsettled events back, which counts as no failure. The caller releases those that it holds. */
    public void close() {
        open.remove(this);
        if (rejoining != null) {
            rejoining.cancel(false);
        }
        outbox.close();
        session.close(false);
    }

    private void join() {
        rejoining = null;
        session.setUser(owner.get());
        session.join(spec, 0);
        session.flush();
    }

    /** It leaves under its old rights, because a queue drops the events that its consumer may not read. */
    private void rejoinIfRightsChanged() {
        if (rejoining == null && !owner.get().equals(session.user())) {
            session.unsubscribe(spec.id(), 0);
            session.flush();
            rejoining = executor.schedule(this::join, REJOIN_MILLIS);
        }
    }

    private void read() {
        for (Outbox.Item item = cursor.nextItem(); item != null && !session.isClosed(); item = cursor.nextItem()) {
            if (item instanceof DeliveryBatch batch) {
                Delivery delivery = cursor.nextDelivery();
                QueueConsumer consumer = session.consumer(spec.id());
                // What was on its way to a consumer that has left goes back to the queue.
                if (consumer != null) {
                    handler.onEvent(new Lease(consumer, batch, delivery));
                }
            } else {
                onNotice(item);
            }
        }
        session.flush();
    }

    private void onNotice(Outbox.Item notice) {
        session.onRead(notice);
        SluiceException reason = notice instanceof Answers answers
                ? answers.rejection(0)
                : notice instanceof Outbox.Ended ended ? ended.reason() : null;
        if (reason != null && rejoining == null) {
            rejoining = executor.schedule(this::join, REJOIN_MILLIS);
            handler.onDetached(reason);
        }
    }
}
