package io.sluice.broker.internal.simulation;

import static io.sluice.broker.internal.simulation.Violation.require;

import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import java.util.ArrayList;
import java.util.List;

/** A consumer's request to accept an event and publish its results in one commit. */
final class WorkerStep {
    final Reference input;
    final List<SentEvent> results = new ArrayList<>();
    final int run;
    boolean isAnswered;

    WorkerStep(Reference input, int run) {
        this.input = input;
        this.run = run;
    }

    /** Checks the answer, whose refusal is null if the step is committed. */
    void onAnswer(World world, SluiceException refusal) {
        Model model = world.model();
        isAnswered = true;
        world.trace().reach(refusal == null ? Coverage.STEP_COMMITTED : Coverage.STEP_REFUSED);
        if (refusal == null) {
            require(
                    input.queue.isDeleted() || (!input.isInQueue() && model.isSafe(input.removedInWrite)),
                    "a step is confirmed, and %s is not gone for good",
                    input);
            require(input.steppedInRun != run, "two steps are confirmed for %s", input);
            input.steppedInRun = run;
        } else if (refusal.code() == Code.CONFLICT) {
            require(mayConflict(model), "a step for %s is refused without cause: %s", input, refusal);
        } else if (results.isEmpty()) {
            model.answers.onRejection(refusal);
        }
        results.forEach(result -> model.answers.onAnswer(result, refusal));
    }

    /** Another consumer may have taken an exclusive queue over, and a removal may be waiting for the store. */
    private boolean mayConflict(Model model) {
        return !input.isInQueue()
                || input.queue.isDeleted()
                || !input.queue.isGroup()
                || input.isAcknowledged
                || model.mayBeOutOfTries(input)
                || model.mayBeDropped(input)
                || model.answers.isStorageInTrouble();
    }
}
