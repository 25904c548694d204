package io.sluice.broker.internal.simulation;

import static io.sluice.broker.internal.simulation.Violation.require;

import io.sluice.broker.internal.queue.IdempotencyKeys;
import io.sluice.broker.internal.store.QueueDefinition;
import io.sluice.client.SluiceException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;

/** Checks that what a client is told of its publish or request is true, and that each refusal has a cause. */
final class AnswerChecks {
    /** At least what the store adds to an event's size in a backlog. */
    private static final int OVERHEAD_BYTES = 32;

    /** More than the longest match list of the simulation. */
    private static final int MATCH_LIST_BYTES = 500;

    private final Model model;
    private final Scenario scenario;
    private final SimulatedClock clock;
    private final Trace trace;

    /** The futures of this run of the broker that have not completed. */
    private int awaited;

    private Throwable failure;

    // Since the broker was last at rest.
    private boolean hasStoreFailed;
    private boolean wasShortOfDisk;
    private long wallClockSetBackMillis;

    AnswerChecks(Model model, Scenario scenario, SimulatedClock clock, Trace trace) {
        this.model = model;
        this.scenario = scenario;
        this.clock = clock;
        this.trace = trace;
    }

    void onStarted() {
        awaited = 0;
    }

    /** For a request that is answered through a future. {@code check} gets the refusal, or null. */
    void await(CompletableFuture<?> result, Consumer<SluiceException> check, SluiceException.Code... expected) {
        awaited++;
        CompletableFuture<?> unused = result.handle((value, thrown) -> {
                    awaited--;
                    Throwable cause = thrown instanceof CompletionException ? thrown.getCause() : thrown;
                    if (cause instanceof SluiceException refusal) {
                        onRejection(refusal, expected);
                    } else if (cause != null) {
                        throw new CompletionException(cause);
                    }
                    check.accept((SluiceException) cause);
                    return null;
                })
                .exceptionally(thrown -> failure = failure != null ? failure : thrown.getCause());
    }

    /** A future swallows what its callbacks throw, so that is thrown here. */
    void checkFutures() {
        if (failure != null) {
            Violation violation =
                    new Violation(failure instanceof Violation ? failure.getMessage() : failure.toString());
            violation.addSuppressed(failure);
            throw violation;
        }
    }

    void checkAtRest() {
        checkFutures();
        require(awaited == 0, "a request to manage a queue or a set is never answered");
    }

    void onStoreFailure() {
        hasStoreFailed = true;
    }

    void onShortage() {
        wasShortOfDisk = true;
    }

    void onWallClockSetBack(long millis) {
        wallClockSetBackMillis += millis;
    }

    void onRecovered() {
        hasStoreFailed = false;
        wasShortOfDisk = false;
        wallClockSetBackMillis = 0;
    }

    /** The refusal is null for an acknowledgement. */
    void onAnswer(SentEvent event, SluiceException refusal) {
        trace.log("%s is %s", event, refusal == null ? "acknowledged" : refusal);
        require(event.answer == SentEvent.Answer.NONE, "%s is answered twice", event);
        event.answer = refusal == null ? SentEvent.Answer.ACKNOWLEDGED : SentEvent.Answer.REFUSED;
        if (refusal == null) {
            checkAcknowledged(event);
            model.acknowledged.add(event);
        } else {
            checkRefused(event, refusal);
        }
        if (event.idempotencyKey != null && (refusal == null || refusal.equals(IdempotencyKeys.DUPLICATE))) {
            model.keys.onTaken(event.idempotencyKey, refusal != null);
        }
        if (event.stateKey != null) {
            model.states.onPublishAnswered(event.stateKey, refusal == null);
        }
    }

    /** For a request to subscribe, declare or delete. {@code expected} are the codes that need no fault or limit. */
    void onRejection(SluiceException rejection, SluiceException.Code... expected) {
        boolean isAtLimit = rejection.code() == SluiceException.Code.LIMIT_REACHED && scenario.limitsSubscriptions();
        trace.reachIf(isAtLimit, Coverage.SUBSCRIPTION_LIMIT);
        require(
                isAtLimit
                        || (rejection.code() == SluiceException.Code.STORAGE && isStorageInTrouble())
                        || List.of(expected).contains(rejection.code()),
                "a request is rejected without cause: %s",
                rejection);
    }

    private void checkAcknowledged(SentEvent event) {
        if (event.stored != null) {
            require(model.isSafe(event.stored.write), "%s is acknowledged before it is synced", event);
        } else {
            require(
                    !event.content.properties().retain() || event.content.isTombstone(),
                    "the retained %s is acknowledged and not stored",
                    event);
            for (StoredQueue queue : model.mirror.queues()) {
                require(
                        queue.definedAt > event.sentAt || !queue.mustTake(event, model.sets),
                        "%s is acknowledged, and %s does not have it",
                        event,
                        queue);
            }
        }
        StoredQueue retained = event.content.isTombstone() ? model.mirror.find(StoredQueue.RETAINED_MESSAGES) : null;
        if (retained != null) {
            for (Reference kept : retained.references.values()) {
                require(
                        kept.addedAt > event.sentAt || !kept.content().topic().equals(event.content.topic()),
                        "%s outlives the tombstone %s",
                        kept,
                        event);
            }
        }
    }

    private void checkRefused(SentEvent event, SluiceException refusal) {
        require(event.stored == null, "%s is refused, and is in the store", event);
        require(event.deliveredInRun != model.run(), "%s is refused, and has been delivered", event);
        List<SentEvent> together = event.batch.isEmpty() ? List.of(event) : event.batch;
        trace.reachIf(together.size() > 1, Coverage.ATOMIC_BATCH_REFUSED);
        boolean hasCause = switch (refusal.code()) {
            case STORAGE -> reaching(Coverage.REFUSED_FOR_STORAGE, isStorageInTrouble());
            // Events whose commit then failed may have filled the backlog, and the model never sees those.
            case BACKLOG_FULL -> reaching(Coverage.REFUSED_FOR_BACKLOG, hasStoreFailed || mayFillABacklog(together));
            case TOO_LARGE ->
                reaching(
                        Coverage.REFUSED_AS_TOO_LARGE,
                        together.stream()
                                .anyMatch(each ->
                                        each.content.headers().containsKey(SimulatedPipeline.OVERSIZED_HEADER)));
            // The first refusal was lost with its connection.
            case OTHER -> reaching(Coverage.REFUSAL_REMEMBERED, event.isResent);
            // The step, or the check of the key, has seen to the cause.
            case CONFLICT -> event.step != null || refusal.equals(IdempotencyKeys.DUPLICATE);
            default -> false;
        };
        require(hasCause, "%s is refused without cause: %s", event, refusal);
    }

    private boolean reaching(Coverage kind, boolean hasCause) {
        trace.reach(kind);
        return hasCause;
    }

    boolean isStorageInTrouble() {
        return hasStoreFailed || wasShortOfDisk || scenario.limitsData();
    }

    private boolean mayFillABacklog(List<SentEvent> events) {
        SentEvent first = events.get(0);
        long bytes = events.stream()
                .mapToLong(event -> event.content.toMessage().size()
                        + OVERHEAD_BYTES
                        + (scenario.setNames.isEmpty() ? 0 : MATCH_LIST_BYTES))
                .sum();
        return model.mirror.queues().stream()
                .filter(queue -> queue.kind != QueueDefinition.Kind.HISTORY
                        && !scenario.settingsOf(queue.name).dropsOldest())
                .filter(queue -> queue.definedAt > first.sentAt
                        || events.stream().anyMatch(event -> queue.mayTake(event.content)))
                .anyMatch(queue -> bytes + heldSince(first, queue)
                        > scenario.settingsOf(queue.name).maxBacklogBytes());
    }

    /** All that the queue has held since the event was sent, but for retained messages that had expired by then. */
    private long heldSince(SentEvent event, StoredQueue queue) {
        long earliestWallMillis = Math.min(clock.currentTimeMillis(), event.sentAtWallMillis - wallClockSetBackMillis);
        return queue.everHeld.stream()
                .filter(held -> held.isInQueue() || held.removedAt > event.sentAt)
                .filter(held -> !queue.name.equals(StoredQueue.RETAINED_MESSAGES)
                        || held.addedAt > event.sentAt
                        || !held.content().hasExpiredBy(earliestWallMillis))
                .mapToLong(held -> held.size)
                .sum();
    }
}
