package io.sluice.broker.internal.simulation;

import static io.sluice.broker.internal.simulation.Violation.require;

import io.sluice.broker.internal.limits.Footprint;
import io.sluice.broker.internal.limits.SubscriptionQuota;
import io.sluice.broker.internal.queue.QueueOptions;
import io.sluice.broker.internal.queue.QueuePolicy;
import io.sluice.broker.internal.server.BrokerCore;
import io.sluice.broker.internal.session.ClientSession;
import io.sluice.broker.internal.store.SessionStateStore;
import io.sluice.client.SluiceException;
import io.sluice.client.internal.Storage;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The end of a run, with no faults and no restart: every backlog must drain, and then nothing may be left anywhere. */
final class CleanUp {
    /** Long enough for a retry, and for a compaction that is not urgent. */
    private static final long PAUSE_MILLIS = 31_000;

    private static final int MAX_ROUNDS = 200;

    private final World world;
    private final Machine machine;
    private final Model model;
    private final Client janitor;

    CleanUp(World world, Machine machine) {
        this.world = world;
        this.machine = machine;
        this.model = world.model();
        this.janitor = new Client(world, "janitor", false, List.of());
    }

    void run() {
        world.trace().log("the clean-up begins");
        machine.clients.forEach(client -> client.disconnect(Client.Ending.CLEAN));
        machine.runUntilIdle();
        world.scenario().setNames.forEach(set -> SetEditorRole.drop(world, machine.broker().core.sets, set));
        machine.runUntilIdle();
        for (int round = 0; hasBacklog(); round++) {
            require(round < MAX_ROUNDS, "a backlog never drains: %s", backlog().findFirst());
            deleteSessionState();
            consumedQueues().forEach(this::drain);
            // Dead letters may be waiting for the room that old history takes.
            machine.runFor(round == 0 ? PAUSE_MILLIS : Scenario.LONGEST_RETENTION.toMillis());
            machine.runFor(PAUSE_MILLIS);
        }
        deleteSessionState();
        consumedQueues().forEach(queue -> OperatorRole.delete(world, janitor.connect(machine.broker()), queue.name));
        janitor.connect(machine.broker()).flush();
        machine.runUntilIdle();
        janitor.checkAtRest();
        janitor.disconnect(Client.Ending.CLEAN);
        machine.runFor(Scenario.LONGEST_RETENTION.toMillis());
        machine.runFor(PAUSE_MILLIS);
        machine.runFor(PAUSE_MILLIS);
        model.answers.checkAtRest();
        new StoreAudit(world).checkNothingIsLeft();
        checkBudgets(machine.broker());
    }

    private List<StoredQueue> consumedQueues() {
        return model.mirror.queues().stream()
                .filter(queue -> !queue.isDeleted() && queue.kind.isConsumed())
                .toList();
    }

    private Stream<Reference> backlog() {
        return consumedQueues().stream().flatMap(queue -> queue.references.values().stream());
    }

    private boolean hasBacklog() {
        return backlog().findAny().isPresent();
    }

    /** One queue at a time, which stays within any limit on subscriptions. */
    private void drain(StoredQueue queue) {
        if (queue.references.isEmpty()) {
            return;
        }
        SimulatedConnection connection = janitor.connect(machine.broker());
        QueueOptions options = new QueueOptions(false, false, queue.definition.attributes());
        QueueSubscription subscription = new QueueSubscription(
                world, connection, new Storage.Queue(queue.isGroup(), queue.name, 0), options, true);
        if (subscription.isManaged() || queue.selector().set() != null) {
            subscription.join();
        } else {
            subscription.subscribe(queue.selector());
        }
        connection.flush();
        machine.runUntilIdle();
        janitor.disconnect(Client.Ending.CLEAN);
        machine.runUntilIdle();
    }

    private void deleteSessionState() {
        ClientSession session = janitor.connect(machine.broker()).session;
        for (String key : model.states.storedKeys()) {
            session.setState(new SessionStateStore.Change(SessionStates.NAMESPACE, key, null), null);
        }
        session.flush();
    }

    private void checkBudgets(SimulatedBroker broker) {
        BrokerCore core = broker.core;
        Map<String, Long> used = new TreeMap<>(Map.of(
                "subscriptions", core.quota.usedBytes(),
                "input", core.inbound.used(),
                "output", core.outbound.used(),
                "events in flight", core.queues.inFlightBytes(),
                "atomic batches", core.router.transactionBytes()));
        used.forEach((budget, bytes) -> require(bytes == 0, "the budget for %s ends at %s bytes", budget, bytes));
        long limit = world.scenario().settings.limits().maxSubscriptions();
        require(
                hasRoomFor(core.quota, limit) && !hasRoomFor(core.quota, limit + 1),
                "the count of subscriptions does not end at 0");
        QueuePolicy policy = world.scenario().policy;
        require(
                broker.pipeline.bindings()
                        == policy.histories().size() + policy.keepLast().size(),
                "a binding is left in the pipeline");
        require(core.queues.status().isAccepting(), "the store stays full, with next to nothing in it");
    }

    private static boolean hasRoomFor(SubscriptionQuota quota, long subscriptions) {
        try {
            quota.newAccount("the clean-up").check(new Footprint(subscriptions, 0, 0));
            return true;
        } catch (SluiceException full) {
            return false;
        }
    }
}
