package io.sluice.broker.internal.simulation;

import static io.sluice.broker.internal.simulation.Violation.require;

import io.sluice.broker.internal.queue.QueueAdmin;
import io.sluice.broker.internal.queue.QueueSpec;
import io.sluice.broker.internal.security.User;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.Storage;
import io.sluice.core.internal.syntax.TopicPattern;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Makes, changes, purges, redrives and deletes the managed queues, as the management routes do. */
final class QueueManagerRole implements Role {
    private final World world;
    private final Model model;

    /** The queues for which it has asked to be made, and has no answer yet. */
    private final Set<String> beingMade = new HashSet<>();

    QueueManagerRole(World world) {
        this.world = world;
        this.model = world.model();
    }

    @Override
    public void act(SimulatedConnection connection) {
        Dice dice = world.dice();
        QueueAdmin admin = connection.core.queueAdmin;
        String base = dice.pick(world.scenario().managedNames);
        String name = model.presentNameOf(base);
        StoredQueue queue = model.mirror.find(name);
        if (beingMade.contains(name)) {
            return;
        } else if (queue == null) {
            create(admin, name);
            return;
        }
        switch (dice.below(40)) {
            case 0 -> {
                // A name is not used again, so that an offset and a name stand for one reference even after a backfill.
                model.retire(base);
                OperatorRole.delete(world, connection, name);
            }
            case 1, 2 -> update(admin, name);
            case 3, 4 -> purge(admin, queue);
            case 5, 6, 7, 8, 9 -> redrive(admin, queue);
            default -> {}
        }
    }

    @Override
    public void onDisconnected(SimulatedConnection connection, Client.Ending ending) {
        if (ending == Client.Ending.BROKER_DIED) {
            beingMade.clear();
        }
    }

    private void create(QueueAdmin admin, String name) {
        Selector selector = anySelector();
        Storage.Replay from =
                world.dice().oneIn(4) || !hasHistory(selector) ? null : SubscriberRole.anyStartInHistory(world);
        world.trace().log("the operator makes '%s' with %s, from %s", name, selector, from);
        model.activityOf(name).start = from;
        beingMade.add(name);
        model.answers.await(admin.create(User.ANYONE, name, specOf(name, selector), from), refusal -> {
            beingMade.remove(name);
            require(
                    (refusal == null) == (model.mirror.find(name) != null),
                    "the answer to making '%s' is not true",
                    name);
        });
    }

    private void update(QueueAdmin admin, String name) {
        Selector selector = anySelector();
        world.trace().log("the operator gives '%s' %s", name, selector);
        long askedAt = world.clock().moment();
        model.answers.await(
                admin.update(User.ANYONE, name, before -> specOf(name, selector)),
                refusal -> require(
                        refusal != null || model.mirror.mayHaveBeenDefined(name, selector, askedAt),
                        "the update of '%s' is confirmed, and is not in the store",
                        name),
                Code.CONFLICT,
                Code.NOT_FOUND);
    }

    private void purge(QueueAdmin admin, StoredQueue queue) {
        world.trace().log("the operator purges %s", queue);
        QueueActivity activity = model.activityOf(queue.name);
        List<Reference> before = List.copyOf(queue.references.values());
        activity.purges++;
        model.answers.await(
                admin.purge(User.ANYONE, queue.name),
                refusal -> {
                    // A purge whose commit was refused may still drop what it had got to.
                    activity.purges -= refusal == null ? 1 : 0;
                    for (Reference reference : refusal == null ? before : List.<Reference>of()) {
                        require(
                                !reference.isInQueue() || reference.mayHaveBeenSent(),
                                "%s outlives a purge",
                                reference);
                    }
                },
                Code.NOT_FOUND);
    }

    private void redrive(QueueAdmin admin, StoredQueue queue) {
        world.trace().log("the operator redrives %s", queue);
        StoredQueue history = model.mirror.find(StoredQueue.DEAD_LETTERS);
        List<Reference> letters = history == null
                ? List.of()
                : history.references.values().stream()
                        .filter(letter -> letter.content().topic().equals(Content.DEAD_LETTER_PREFIX + queue.name))
                        .toList();
        QueueActivity activity = model.activityOf(queue.name);
        activity.redrives++;
        model.answers.await(
                admin.redrive(User.ANYONE, queue.name),
                refusal -> {
                    activity.redrives--;
                    require(
                            refusal != null || letters.stream().noneMatch(Reference::isInQueue),
                            "a redrive of %s leaves a dead letter",
                            queue);
                },
                Code.NOT_FOUND,
                Code.BACKLOG_FULL);
    }

    /** Reads only a set that is certain to exist, since the request would else be refused at once. */
    private Selector anySelector() {
        long now = world.clock().moment();
        return Selector.any(
                world.dice(),
                world.scenario().setNames.stream()
                        .filter(set -> !model.sets.mayHaveBeenAbsent(set, now))
                        .toList());
    }

    private boolean hasHistory(Selector selector) {
        TopicPattern pattern = TopicPattern.parse(selector.pattern());
        return world.scenario().policy.histories().stream()
                .anyMatch(history -> history.pattern().overlaps(pattern));
    }

    private QueueSpec specOf(String name, Selector selector) {
        return new QueueSpec(
                !Scenario.isGroup(name),
                selector.pattern(),
                selector.filter(),
                selector.set(),
                world.scenario().ownSettingsOf(name));
    }
}
