package io.sluice.broker.internal.simulation;

import static io.sluice.broker.internal.simulation.Violation.require;

import io.sluice.broker.internal.queue.Disposition;
import io.sluice.broker.internal.queue.QueueOptions;
import io.sluice.broker.internal.session.CompletionCallback;
import io.sluice.broker.internal.store.QueueAttributes;
import io.sluice.client.internal.Storage;
import java.util.ArrayList;
import java.util.List;

/** Consumes from a durable subscription or a group. It acknowledges, gives back, steps from or sits on its events, and comes and goes. */
final class ConsumerRole implements Role {
    private static final QueueAttributes SESSION = new QueueAttributes(true, true, false);
    private static final QueueAttributes SHARED = new QueueAttributes(false, true, false);

    private final World world;
    private final int nacksInTen;
    private QueueSubscription subscription;
    private long stateValue;

    ConsumerRole(World world) {
        this.world = world;
        this.nacksInTen = world.dice().oneOf(0, 2, 7);
    }

    @Override
    public void act(SimulatedConnection connection) {
        Dice dice = world.dice();
        if (subscription == null || subscription.isOver()) {
            subscribe(connection);
        } else if (subscription.attachment() == null || subscription.isAwaitingAnswer()) {
            return;
        } else if (dice.oneIn(40)) {
            subscription.unsubscribe();
        } else if (dice.oneIn(40) && !subscription.isGroup() && !subscription.isManaged()) {
            String set = subscription.readsSet() ? dice.pick(world.scenario().setNames) : null;
            Selector next = Selector.any(dice);
            subscription.subscribe(set == null ? next : new Selector(next.pattern(), "", set));
        } else {
            settleSome(connection, subscription.attachment());
        }
    }

    @Override
    public void onDisconnected(SimulatedConnection connection, Client.Ending ending) {
        if (subscription != null) {
            subscription.onDisconnected(ending);
            subscription = null;
        }
    }

    @Override
    public void askForMoreTime() {
        if (subscription != null && subscription.attachment() != null) {
            for (Reference reference : subscription.attachment().held()) {
                world.trace().reachIf(world.scenario().mayTimeOut(reference.queue.name), Coverage.MORE_TIME);
                subscription.settle(reference, Disposition.IN_PROGRESS);
            }
        }
    }

    @Override
    public void checkAtRest() {
        if (subscription != null && subscription.attachment() != null) {
            subscription.attachment().checkAtRest();
        }
    }

    private void subscribe(SimulatedConnection connection) {
        Dice dice = world.dice();
        Scenario scenario = world.scenario();
        if (!scenario.managedNames.isEmpty() && !dice.oneIn(3)) {
            String name = world.model().presentNameOf(dice.pick(scenario.managedNames));
            Storage.Queue queue = new Storage.Queue(Scenario.isGroup(name), name, dice.oneOf(0, 1, 2, 5));
            subscription = new QueueSubscription(world, connection, queue, QueueOptions.DEFAULT, false);
            subscription.join();
            return;
        }
        String name = dice.pick(scenario.queueNames);
        boolean isGroup = scenario.groups.containsKey(name);
        QueueOptions options = new QueueOptions(
                false,
                scenario.hasAckTimeouts && !dice.oneIn(4),
                name.startsWith("session") ? SESSION : name.startsWith("share") ? SHARED : QueueAttributes.NONE);
        subscription = new QueueSubscription(
                world, connection, new Storage.Queue(isGroup, name, dice.oneOf(0, 1, 2, 5)), options, false);
        subscription.subscribe(
                isGroup && !dice.oneIn(20) ? scenario.groups.get(name) : Selector.any(dice, scenario.setNames));
    }

    private void settleSome(SimulatedConnection connection, Attachment attachment) {
        Dice dice = world.dice();
        List<Reference> accepted = new ArrayList<>();
        for (int i = dice.oneOf(1, 2, 8); i > 0 && !attachment.held().isEmpty(); i--) {
            Reference reference = dice.oneIn(4)
                    ? dice.pick(attachment.held())
                    : attachment.held().get(0);
            boolean accepts = dice.below(10) >= nacksInTen;
            if (accepts && subscription.isManaged() && subscription.hasConsumer() && dice.oneIn(2)) {
                subscription.step(reference, dice.oneOf(0, 1, 1, 3));
                continue;
            }
            subscription.settle(reference, accepts ? Disposition.ACCEPTED : Disposition.FAILED);
            if (accepts) {
                accepted.add(reference);
            }
        }
        if (dice.oneIn(4)) {
            writeState(connection, accepted);
        }
    }

    /** As MQTT does, stores session state in one commit with the acknowledgements just before it. */
    private void writeState(SimulatedConnection connection, List<Reference> accepted) {
        SessionStates states = world.model().states;
        String key = connection + "/settled";
        long value = ++stateValue;
        QueueSubscription settled = subscription;
        Attachment attachment = settled.attachment();
        CompletionCallback whenWritten = failure -> {
            states.onSetAnswered(key, value, failure);
            if (failure == null && !settled.isGroup() && settled.isStillAttachedAs(attachment)) {
                accepted.forEach(each -> require(
                        !each.isInQueue() || world.model().mayBeOutOfTries(each),
                        "state is stored without the acknowledgement of %s",
                        each));
            }
        };
        connection.session.setState(states.set(key, value), world.dice().oneIn(3) ? null : whenWritten);
    }
}
