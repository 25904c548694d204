package io.sluice.broker.internal.simulation;

import static io.sluice.broker.internal.simulation.Violation.require;

import io.sluice.broker.internal.queue.QueueOptions;
import io.sluice.broker.internal.routing.MatchedBatch;
import io.sluice.broker.internal.session.SubscriptionSpec;
import io.sluice.broker.internal.store.QueueAttributes;
import io.sluice.client.SluiceException;
import io.sluice.client.internal.Storage;
import java.util.ArrayList;
import java.util.List;

/** Declares and deletes queues. In a wide scenario, it also makes enough of them for the fan-out journal. */
final class OperatorRole implements Role {
    private static final int WIDE_QUEUES = MatchedBatch.MAX_DIRECT_QUEUES + 4;
    private static final Selector WIDE = new Selector("a/x", "n > 2");

    /** A declared group takes the topic of its name. */
    static final String DECLARED = "c/z";

    private final World world;
    private final List<StoredQueue> discarded = new ArrayList<>();
    private boolean hasMadeWideQueues;

    OperatorRole(World world) {
        this.world = world;
    }

    /** Asks for the queue's deletion, and checks the answer. */
    static void delete(World world, SimulatedConnection connection, String name) {
        Model model = world.model();
        world.trace().log("%s deletes '%s'", connection, name);
        model.activityOf(name).deletionAskedInRun = model.run();
        StoredQueue existing = model.mirror.find(name);
        int id = connection.newId(rejection -> {
            boolean isGone = rejection == null || rejection.code() == SluiceException.Code.NOT_FOUND;
            if (!isGone) {
                model.answers.onRejection(rejection);
            }
            require(
                    !isGone || existing == null || existing.isDeleted(),
                    "%s is said to be gone, and the store has it",
                    existing);
        });
        connection.request().deleteQueue(id, name, SimulatedConnection.REQUEST_BYTES);
    }

    @Override
    public void act(SimulatedConnection connection) {
        Dice dice = world.dice();
        if (world.scenario().isWide && !hasMadeWideQueues) {
            makeWideQueues(connection);
        } else if (dice.oneIn(20)) {
            delete(world, connection, dice.oneIn(4) ? DECLARED : dice.pick(world.scenario().queueNames));
        } else if (dice.oneIn(30)) {
            declare(connection);
        } else if (dice.oneIn(30)) {
            discard(connection, world.scenario().isWide ? "wide-" + dice.below(3) : DECLARED);
        }
    }

    @Override
    public void onDisconnected(SimulatedConnection connection, Client.Ending ending) {
        discarded.clear();
    }

    @Override
    public void checkAtRest() {
        discarded.forEach(queue -> require(queue.isDeleted(), "the discarded %s is still there", queue));
    }

    private void makeWideQueues(SimulatedConnection connection) {
        hasMadeWideQueues = true;
        for (int i = 0; i < WIDE_QUEUES; i++) {
            Storage.Queue queue = new Storage.Queue(false, "wide-" + i, 0);
            // Most stay without a consumer, which keeps the run short.
            if (i % 16 == 0) {
                new QueueSubscription(world, connection, queue, QueueOptions.DEFAULT, true).subscribe(WIDE);
            } else {
                int id = connection.newId(rejection -> {});
                SubscriptionSpec spec = new SubscriptionSpec(id, WIDE.pattern(), WIDE.filter(), queue);
                connection.request().subscribe(spec, SimulatedConnection.REQUEST_BYTES);
                connection.request().unsubscribe(id, SimulatedConnection.REQUEST_BYTES);
            }
        }
    }

    private void declare(SimulatedConnection connection) {
        world.trace().log("%s declares '%s'", connection, DECLARED);
        long askedAt = world.clock().moment();
        int id = connection.newId(rejection -> {
            if (rejection != null) {
                world.model().answers.onRejection(rejection);
                return;
            }
            require(
                    world.model().mirror.queues().stream()
                            .anyMatch(queue ->
                                    queue.name.equals(DECLARED) && (!queue.isDeleted() || queue.definedAt > askedAt)),
                    "a declared queue is not in the store");
        });
        connection.request().declareQueue(id, DECLARED, QueueAttributes.NONE, SimulatedConnection.REQUEST_BYTES);
    }

    /** As MQTT deletes a session's queue: with no answer, and for good whatever the store says at first. */
    private void discard(SimulatedConnection connection, String name) {
        StoredQueue queue = world.model().mirror.find(name);
        if (queue != null) {
            world.trace().log("%s discards %s", connection, queue);
            world.model().activityOf(name).deletionAskedInRun = world.model().run();
            discarded.add(queue);
            connection.core.queues.discard(name);
        }
    }
}
