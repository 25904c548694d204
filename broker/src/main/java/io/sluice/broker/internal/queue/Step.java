package io.sluice.broker.internal.queue;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.routing.StoreRequest;
import io.sluice.broker.internal.routing.StoreTask;
import io.sluice.broker.internal.store.Database;
import io.sluice.broker.internal.store.Transaction;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The consumer's half of a worker's step: events that are accepted in the commit of its results, or not at all. */
final class Step {
    private final Database database;
    private final List<Settlement> acceptances;
    private final boolean refusesIfLate;

    /** Without {@code refusesIfLate}, an acceptance that comes too late is passed over, and the results are published all the same. */
    Step(Database database, List<Settlement> acceptances, boolean refusesIfLate) {
        this.refusesIfLate = refusesIfLate;
        this.database = database;
        this.acceptances = acceptances;
    }

    /** Why it cannot be committed now, or null. After a conflict, another worker has published the results, or will. */
    @Nullable
    SluiceException refusal() {
        for (Settlement each : acceptances) {
            if (refusesIfLate && !isInTime(each)) {
                return new SluiceException(
                        Code.CONFLICT,
                        false,
                        "the event at offset " + each.offset()
                                + " has been settled already, or its subscription has ended, so its results are not published");
            }
        }
        return database.refusalToWrite();
    }

    /** Adds to the current transaction. Only straight after {@link #refusal} has found nothing. */
    void write() {
        Transaction transaction = database.transaction();
        acceptances.stream()
                .filter(Step::isInTime)
                .forEach(each -> requireNonNull(each.consumer().dispatcher).acceptIn(transaction, each));
        transaction.acknowledge();
    }

    private static boolean isInTime(Settlement acceptance) {
        QueueDispatcher dispatcher = acceptance.consumer().dispatcher;
        return dispatcher != null && dispatcher.isUnsettled(acceptance.offset());
    }

    /** For a step with no results. {@code whenDone} gets the refusal, or null. */
    StoreTask alone(Consumer<@Nullable SluiceException> whenDone) {
        return new StoreRequest<Boolean>() {
            @Override
            protected void change() {
                SluiceException refusal = refusal();
                if (refusal != null) {
                    throw refusal;
                }
                write();
            }

            @Override
            protected void finish(boolean isCommitted) {
                whenDone.accept(rejection());
            }
        };
    }
}
