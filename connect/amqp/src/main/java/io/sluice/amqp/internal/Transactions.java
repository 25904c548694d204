package io.sluice.amqp.internal;

import io.sluice.broker.internal.event.InboundMessage;
import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.queue.Disposition;
import io.sluice.broker.internal.queue.QueueConsumer;
import io.sluice.broker.internal.queue.Settlement;
import io.sluice.broker.internal.session.ClientSession;
import io.sluice.broker.internal.session.CompletionCallback;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.qpid.protonj2.engine.Transaction;
import org.apache.qpid.protonj2.engine.TransactionManager;
import org.apache.qpid.protonj2.types.Binary;
import org.apache.qpid.protonj2.types.Symbol;
import org.apache.qpid.protonj2.types.transactions.Coordinator;
import org.apache.qpid.protonj2.types.transactions.TransactionErrors;
import org.apache.qpid.protonj2.types.transactions.TxnCapability;
import org.apache.qpid.protonj2.types.transport.AmqpError;
import org.apache.qpid.protonj2.types.transport.ErrorCondition;
import org.jspecify.annotations.Nullable;

/** One connection's local transactions. The messages and acceptances of each are one commit. */
final class Transactions {
    private static final int MAX_OPEN = 4096;
    private static final int CREDIT = 1024;

    /** What a message or an answer counts for against the limit, beside its event. */
    private static final int ENTRY_BYTES = 128;

    /** A consumer's answer, which takes effect with the transaction. */
    private record Answer(OutboundLink link, long key, Disposition disposition) {}

    private static final class Work {
        final TransactionManager coordinator;
        final List<InboundMessage> messages = new ArrayList<>();
        final List<Answer> answers = new ArrayList<>();
        long bytes;

        /** Why it can only be rolled back, or null. */
        @Nullable
        SluiceException doom;

        Work(TransactionManager coordinator) {
            this.coordinator = coordinator;
        }
    }

    private final AmqpConnection connection;
    private final ClientSession session;
    private final long maxBytes;
    private final Map<Binary, Work> open = new HashMap<>();
    private long lastId;
    private long bytes;

    Transactions(AmqpConnection connection, ClientSession session, Limits limits) {
        this.connection = connection;
        this.session = session;
        this.maxBytes = 2L * limits.maxFrameBytes();
    }

    long heapBytes() {
        return bytes;
    }

    ClientLink linkOf(TransactionManager coordinator) {
        return new ClientLink() {
            @Override
            public void attach() {
                open(coordinator);
            }

            @Override
            public void detach(boolean isClosing, CompletionCallback whenDone) {
                rollBackAllOf(coordinator);
                whenDone.accept(null);
            }
        };
    }

    private void open(TransactionManager coordinator) {
        Symbol[] wanted = coordinator.getRemoteCoordinator().getCapabilities();
        if (Address.has(wanted, "amqp:distributed-transactions")
                || Address.has(wanted, "amqp:promotable-transactions")) {
            throw Errors.unsupported("distributed (XA) transactions; use a local one");
        }
        coordinator.declareHandler(connection.later(this::declare));
        coordinator.dischargeHandler(connection.later(this::discharge));
        coordinator.setSource(coordinator.getRemoteSource());
        coordinator.setCoordinator(new Coordinator().setCapabilities(TxnCapability.LOCAL_TXN));
        coordinator.open().addCredit(CREDIT);
    }

    private void rollBackAllOf(TransactionManager coordinator) {
        open.values().stream()
                .filter(work -> work.coordinator.equals(coordinator))
                .toList()
                .forEach(this::rollBack);
        open.values().removeIf(work -> work.coordinator.equals(coordinator));
    }

    /** Returns why the message is refused, or null. */
    @Nullable
    SluiceException add(Binary id, InboundMessage message) {
        Work work = open.get(id);
        if (work == null) {
            return Errors.badRequest("no transaction with that id is open");
        }
        charge(work, message.size());
        if (work.doom == null) {
            work.messages.add(message);
        }
        return work.doom;
    }

    void add(Binary id, OutboundLink link, long key, Disposition disposition) {
        Work work = open.get(id);
        if (work == null) {
            link.settle(key, Disposition.FAILED);
        } else {
            charge(work, 0);
            work.answers.add(new Answer(link, key, disposition));
        }
    }

    /** For a transaction of which one message has been refused. */
    void doom(Binary id, SluiceException reason) {
        Work work = open.get(id);
        if (work != null && work.doom == null) {
            work.doom = reason;
        }
    }

    private void charge(Work work, long more) {
        if (work.doom == null && bytes + more + ENTRY_BYTES > maxBytes) {
            work.doom = new SluiceException(
                    Code.LIMIT_REACHED,
                    false,
                    "the open transactions hold more than " + maxBytes + " bytes, which is twice max-frame");
        }
        long charged = ENTRY_BYTES + (work.doom == null ? more : 0);
        work.bytes += charged;
        bytes += charged;
    }

    private void declare(Transaction<TransactionManager> transaction) {
        TransactionManager coordinator = transaction.parent();
        replenish(coordinator);
        if (open.size() >= MAX_OPEN) {
            coordinator.declareFailed(
                    transaction,
                    new ErrorCondition(
                            AmqpError.RESOURCE_LIMIT_EXCEEDED,
                            "a connection has at most " + MAX_OPEN + " open transactions"));
            return;
        }
        Binary id = new Binary(ByteBuffer.allocate(Long.BYTES).putLong(++lastId).array());
        open.put(id, new Work(coordinator));
        coordinator.declared(transaction, id);
    }

    private void discharge(Transaction<TransactionManager> transaction) {
        TransactionManager coordinator = transaction.parent();
        replenish(coordinator);
        Work work = open.remove(transaction.getTxnId());
        if (work == null) {
            coordinator.dischargeFailed(
                    transaction,
                    new ErrorCondition(TransactionErrors.UNKNOWN_ID, "no transaction with that id is open"));
        } else if (transaction.getDischargeState() == Transaction.DischargeState.ROLLBACK) {
            rollBack(work);
            coordinator.discharged(transaction);
        } else {
            // Later frames wait, since one of them could close a link whose answers are still held here.
            connection.afterOutcome(outcome -> commit(work, outcome), refusal -> finish(transaction, work, refusal));
        }
    }

    private void commit(Work work, CompletionCallback outcome) {
        List<Settlement> acceptances = new ArrayList<>();
        for (Answer answer : work.answers) {
            if (answer.disposition == Disposition.ACCEPTED && answer.link instanceof QueueLink link) {
                QueueConsumer consumer = link.consumer();
                if (consumer == null) {
                    work.doom = new SluiceException(
                            Code.CONFLICT,
                            false,
                            "a consumer was closed before the transaction that acknowledged its messages");
                } else {
                    acceptances.add(new Settlement(consumer, answer.key, Disposition.ACCEPTED));
                }
            }
        }
        if (work.doom != null || (acceptances.isEmpty() && work.messages.isEmpty())) {
            outcome.accept(work.doom);
        } else if (acceptances.isEmpty()) {
            session.publishAtomically(work.messages, outcome);
        } else {
            session.acceptAndPublish(acceptances, InboundMessage.batchOf(work.messages), outcome);
        }
    }

    private void finish(Transaction<TransactionManager> transaction, Work work, @Nullable SluiceException refusal) {
        if (refusal != null) {
            rollBack(work);
            // The error names the cause. Given amqp:transaction:rollback, Qpid JMS would report the outcome as in
            // doubt.
            transaction.parent().dischargeFailed(transaction, Errors.conditionOf(refusal));
            return;
        }
        bytes -= work.bytes;
        work.answers.stream()
                .filter(answer -> answer.disposition != Disposition.ACCEPTED || !(answer.link instanceof QueueLink))
                .forEach(answer -> answer.link.settle(answer.key, answer.disposition));
        transaction.parent().discharged(transaction);
    }

    private void rollBack(Work work) {
        bytes -= work.bytes;
        work.answers.forEach(answer -> answer.link.settle(answer.key, Disposition.FAILED));
    }

    private static void replenish(TransactionManager coordinator) {
        if (coordinator.getCredit() < CREDIT / 2) {
            coordinator.addCredit(CREDIT - coordinator.getCredit());
        }
    }
}
