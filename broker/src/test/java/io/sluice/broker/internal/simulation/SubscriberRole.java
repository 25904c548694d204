package io.sluice.broker.internal.simulation;

import io.sluice.broker.internal.delivery.Outbox;
import io.sluice.broker.internal.queue.ReplayEnd;
import io.sluice.client.internal.Storage;
import java.util.List;

/** Holds one subscription at a time that is no queue's consumer. A replay goes on from where it was after a reconnect. */
final class SubscriberRole implements Role {
    private final World world;
    private final boolean readsStore;
    private LiveSubscription subscription;

    /** The replay that the last connection ended in, or null. */
    private LiveSubscription interrupted;

    /** Notices of gaps carry no id, so only one role on a connection may read from the store. */
    SubscriberRole(World world, boolean readsStore) {
        this.world = world;
        this.readsStore = readsStore;
    }

    @Override
    public void act(SimulatedConnection connection) {
        if (subscription == null || subscription.isOver()) {
            subscription = interrupted != null ? interrupted.resumeOn(connection) : subscribe(connection);
            interrupted = null;
        } else if (world.dice().oneIn(15)) {
            subscription.unsubscribe();
        }
    }

    @Override
    public void onDisconnected(SimulatedConnection connection, Client.Ending ending) {
        if (subscription != null) {
            interrupted = subscription.canResume() ? subscription : null;
            subscription = null;
        }
    }

    @Override
    public void onGap(Outbox.HistoryGap gap) {
        if (readsStore) {
            subscription.onGap(gap);
        }
    }

    @Override
    public void onDrained() {
        if (subscription != null) {
            subscription.checkNothingLiveIsMissed();
        }
    }

    @Override
    public void checkAtRest() {
        if (subscription != null) {
            subscription.checkAtRest();
        }
    }

    private LiveSubscription subscribe(SimulatedConnection connection) {
        Dice dice = world.dice();
        Selector selector = dice.oneIn(10) ? Selector.DEAD_LETTERS : Selector.any(dice, world.scenario().setNames);
        if (!readsStore || dice.oneIn(3)) {
            return new LiveSubscription(world, connection, selector, null, null, readsStore && !dice.oneIn(3));
        }
        boolean readsLastValues = !world.scenario().policy.keepLast().isEmpty() && dice.oneIn(3);
        Storage.Replay start = readsLastValues ? new Storage.FromOffset(true, 0, 0) : anyStartInHistory(world);
        ReplayEnd end = switch (dice.below(6)) {
            case 0 -> new ReplayEnd.Now();
            case 1 -> new ReplayEnd.AtOffset(Math.max(0, world.model().lastOffset() + dice.between(-5, 5)));
            default -> null;
        };
        return new LiveSubscription(world, connection, selector, new ReplayChecks(world, selector, start), end, false);
    }

    static Storage.Replay anyStartInHistory(World world) {
        Dice dice = world.dice();
        List<StoredEvent> events = List.copyOf(world.model().mirror.events().values());
        if (events.isEmpty() || dice.oneIn(3)) {
            return new Storage.FromOffset(false, 0, 0);
        }
        StoredEvent first = dice.pick(events);
        return dice.oneIn(2) ? new Storage.FromOffset(false, first.offset, 0) : new Storage.FromTime(first.timeMillis);
    }
}
