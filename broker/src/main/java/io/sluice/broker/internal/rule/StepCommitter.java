package io.sluice.broker.internal.rule;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.limits.InboundMemory;
import io.sluice.broker.internal.metrics.Meters;
import io.sluice.broker.internal.routing.CommitPath;
import io.sluice.broker.internal.routing.PublishBatch;
import io.sluice.broker.internal.routing.Router;
import io.sluice.broker.internal.store.Database;
import io.sluice.client.SluiceException;
import io.sluice.core.internal.read.EventBatch;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Commits a rule's step: the acceptance of its input, its state and its rows, all or none. */
public final class StepCommitter {
    private final Database database;
    private final Router router;
    private final CommitPath commitPath;
    private final InboundMemory inbound;
    private final Meters meters;
    private int publishing;

    public StepCommitter(
            Database database, Router router, CommitPath commitPath, InboundMemory inbound, Meters meters) {
        this.database = database;
        this.router = router;
        this.commitPath = commitPath;
        this.inbound = inbound;
        this.meters = meters;
    }

    /** While input fills its memory, only one rule at a time adds to it. */
    boolean hasRoom() {
        return publishing == 0 || !inbound.isFull();
    }

    /** {@code whenDone} gets the refusal, or null, on the store's thread. */
    void commit(LiveRule rule, LoadedRule.Step step, Consumer<@Nullable SluiceException> whenDone) {
        if (!step.hasChanges()) {
            whenDone.accept(null);
        } else if (step.events().isEmpty()) {
            // Nobody is told of it, so it needs no sync: after a power cut the step is simply made again.
            rule.write(step);
            database.transaction().afterCommit(() -> whenDone.accept(null));
            database.transaction().onFailure(() -> whenDone.accept(requireNonNull(database.refusalToWrite())));
        } else {
            publish(rule, step, whenDone);
        }
    }

    private void publish(LiveRule rule, LoadedRule.Step step, Consumer<@Nullable SluiceException> whenDone) {
        PublishBatch batch = router.newBatch(new EventBatch(), PublishBatch.Kind.ATOMIC, null);
        for (StepOutput.Outgoing event : step.events()) {
            if (event.isDeadLetter()) {
                batch.addDeadLetter(event.message());
            } else {
                batch.add(event.message());
            }
        }
        batch.charge(requireNonNull(rule.loaded).state.changedBytes());
        batch.require(() -> rule.input.isDeleted()
                ? new SluiceException(SluiceException.Code.NOT_FOUND, false, "the rule has been deleted")
                : database.refusalToWrite());
        batch.commitWithLast(() -> {
            rule.write(step);
            database.transaction().acknowledge();
        });
        long letters =
                step.events().stream().filter(StepOutput.Outgoing::isDeadLetter).count();
        publishing++;
        rule.publisher = rule.publisher != null ? rule.publisher : router.newQueue();
        rule.publisher.add(
                batch,
                refusals -> commitPath.post(failure -> {
                    publishing--;
                    meters.dropped.add("dead_letter", refusals.isEmpty() ? letters : 0);
                    whenDone.accept(refusals.isEmpty() ? null : refusals.get(0).cause());
                }));
    }
}
