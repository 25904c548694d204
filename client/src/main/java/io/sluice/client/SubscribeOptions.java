package io.sluice.client;

import io.sluice.client.internal.Storage;
import java.time.Instant;

/** Makes a subscription one to stored events. Immutable. Each method throws {@link IllegalArgumentException} for a bad value. */
public final class SubscribeOptions {
    private final Storage storage;
    private final boolean acksByHand;

    private SubscribeOptions(Storage storage, boolean acksByHand) {
        this.storage = storage;
        this.acksByHand = acksByHand;
    }

    /**
     * A subscription that the broker keeps, with its events, while nobody is connected. Subscribing again under the name
     * takes up its backlog, sets its filter, and ends the turn of any other connection.
     */
    public static SubscribeOptions durable(String name) {
        return named(false, name);
    }

    /** A member of a queue group, which is durable. Each event goes to one member. All must give the same pattern and filter. */
    public static SubscribeOptions group(String name) {
        return named(true, name);
    }

    /** Replays all the history that the broker retains, and goes on with live events. */
    public static SubscribeOptions fromEarliest() {
        return fromOffset(0);
    }

    /** Replays from this {@link Message#offset} on, itself included. */
    public static SubscribeOptions fromOffset(long offset) {
        if (offset < 0) {
            throw new IllegalArgumentException("an offset is 0 or more, not " + offset);
        }
        return new SubscribeOptions(new Storage.FromOffset(false, offset, 0), false);
    }

    /** Replays what was stored at or after this time, by the broker's clock. */
    public static SubscribeOptions fromTime(Instant time) {
        return new SubscribeOptions(new Storage.FromTime(Math.max(0, time.toEpochMilli())), false);
    }

    /** Starts with the last event that the broker keeps for each key, and goes on with live events. */
    public static SubscribeOptions lastValues() {
        return new SubscribeOptions(new Storage.FromOffset(true, 0, 0), false);
    }

    /** How many events may be unacknowledged. The default is 4,096 for a durable subscription, and 16 for a group's member. */
    public SubscribeOptions window(int events) {
        if (events < 1 || events > Storage.MAX_WINDOW) {
            throw new IllegalArgumentException(
                    "a window is from 1 to " + Storage.MAX_WINDOW + " events, not " + events);
        }
        return new SubscribeOptions(new Storage.Queue(queue().isGroup(), queue().name(), events), acksByHand);
    }

    /** Leaves it to you to call {@link Message#ack}. Otherwise an event is acknowledged when its handler returns. */
    public SubscribeOptions manualAck() {
        return new SubscribeOptions(queue(), true);
    }

    Storage storage() {
        return storage;
    }

    boolean acksByHand() {
        return acksByHand;
    }

    private Storage.Queue queue() {
        if (!(storage instanceof Storage.Queue queue)) {
            throw new IllegalArgumentException(
                    "only durable subscriptions and groups have acknowledgements and a window");
        }
        return queue;
    }

    private static SubscribeOptions named(boolean isGroup, String name) {
        SluiceException fault = Storage.nameFault(name);
        if (fault != null) {
            throw new IllegalArgumentException(fault.getMessage());
        }
        return new SubscribeOptions(new Storage.Queue(isGroup, name, 0), false);
    }
}
