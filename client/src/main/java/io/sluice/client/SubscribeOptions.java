package io.sluice.client;

import static java.util.Objects.requireNonNull;

import io.sluice.client.internal.Storage;
import io.sluice.client.internal.SubscribeFields;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Where a subscription's events come from: a queue, the history, a filter set. Immutable. Each method throws {@link
 * IllegalArgumentException} for a bad value.
 */
public final class SubscribeOptions {
    private static final SubscribeOptions LIVE = of(null, false);

    private final SubscribeFields fields;
    private final boolean acksByHand;

    private SubscribeOptions(SubscribeFields fields, boolean acksByHand) {
        this.fields = fields;
        this.acksByHand = acksByHand;
    }

    /** An ordinary subscription, which gets the events from now on and ends with its client. */
    public static SubscribeOptions live() {
        return LIVE;
    }

    /** Joins a queue that exists, and changes nothing of its definition. Give it no pattern but {@code #}, and no filter. */
    public static SubscribeOptions queue(String name) {
        return of(named(true, name), true);
    }

    /**
     * A subscription that the broker keeps, with its events, while nobody is connected. Subscribing again under the name
     * takes up its backlog, sets its filter, and ends the turn of any other connection.
     */
    public static SubscribeOptions durable(String name) {
        return of(named(false, name), false);
    }

    /** A member of a queue group, which is durable. Each event goes to one member. All must give the same pattern and filter. */
    public static SubscribeOptions group(String name) {
        return of(named(true, name), false);
    }

    /** Replays all the history that the broker retains, and goes on with live events. */
    public static SubscribeOptions fromEarliest() {
        return fromOffset(0);
    }

    /** Replays from this {@link Message#offset} on, itself included. */
    public static SubscribeOptions fromOffset(long offset) {
        return of(new Storage.FromOffset(false, checked(offset), 0), false);
    }

    /** Replays what was stored at or after this time, by the broker's clock. */
    public static SubscribeOptions fromTime(Instant time) {
        return of(new Storage.FromTime(Math.max(0, time.toEpochMilli())), false);
    }

    /** Starts with the last event that the broker keeps for each key, and goes on with live events. */
    public static SubscribeOptions lastValues() {
        return of(new Storage.FromOffset(true, 0, 0), false);
    }

    /** How many events may be unacknowledged. The default is 4,096 for a durable subscription, and 16 for a group's member. */
    public SubscribeOptions window(int events) {
        if (events < 1 || events > Storage.MAX_WINDOW) {
            throw new IllegalArgumentException(
                    "a window is from 1 to " + Storage.MAX_WINDOW + " events, not " + events);
        }
        return new SubscribeOptions(
                fields.withStorage(
                        new Storage.Queue(wantedQueue().isGroup(), wantedQueue().name(), events)),
                acksByHand);
    }

    /** Leaves it to you to call {@link Message#ack}. Otherwise an event is acknowledged when its handler returns. */
    public SubscribeOptions manualAck() {
        return new SubscribeOptions(fields.withStorage(wantedQueue()), true);
    }

    /** Takes the events that match any filter of this stored set, each with its {@link Message#matches}. Give no filter. */
    public SubscribeOptions set(String name) {
        if (fields.joins()) {
            throw new IllegalArgumentException("a queue that is joined has its own filter or filter set");
        }
        return with(fields.withSet(checked(name), fields.wantsPayloads()));
    }

    /** Asks for the {@link Message#payloads} of the filters that match in a set. */
    public SubscribeOptions payloads() {
        return with(fields.withSet(fields.set(), true));
    }

    /**
     * Has the broker send, in place of each body, a JSON object with these columns, such as {@code symbol, price * quantity AS
     * total}. They are written as after a rule's SELECT. The filter still sees the whole event, and a queue keeps it whole.
     */
    public SubscribeOptions select(String columns) {
        return with(fields.withView(requireNonNull(columns), fields.wantsTimes()));
    }

    /**
     * Gives each replayed event the header {@code sluice-times}: when the broker received it and when it stored it, in
     * milliseconds since 1970, with a space between them.
     */
    public SubscribeOptions times() {
        return with(fields.withView(fields.select(), true));
    }

    /**
     * Ends a replay with the last event that was stored before the broker took the subscription; see {@link
     * Subscription#completion}. A reconnect does not move that end.
     */
    public SubscribeOptions untilNow() {
        return until(SubscribeFields.End.NOW, 0);
    }

    /** Ends a replay at this {@link Message#offset}, itself included. It waits if the broker has not got that far. */
    public SubscribeOptions untilOffset(long offset) {
        return until(SubscribeFields.End.OFFSET, checked(offset));
    }

    /** Ends a replay with what was stored at or before this time, by the broker's clock. It waits for a time to come. */
    public SubscribeOptions untilTime(Instant time) {
        return until(SubscribeFields.End.TIME, Math.max(0, time.toEpochMilli()));
    }

    SubscribeFields fields() {
        return fields;
    }

    boolean acksByHand() {
        return acksByHand;
    }

    private SubscribeOptions until(int kind, long value) {
        if (!(fields.storage() instanceof Storage.Replay)) {
            throw new IllegalArgumentException("only a replay can have an end; say where it starts");
        }
        return with(fields.withEnd(new SubscribeFields.End(kind, value)));
    }

    private SubscribeOptions with(SubscribeFields others) {
        return new SubscribeOptions(others, acksByHand);
    }

    private static SubscribeOptions of(@Nullable Storage storage, boolean joins) {
        return new SubscribeOptions(new SubscribeFields(storage, joins, null, false, null, null, false), false);
    }

    private static long checked(long offset) {
        if (offset < 0) {
            throw new IllegalArgumentException("an offset is 0 or more, not " + offset);
        }
        return offset;
    }

    private Storage.Queue wantedQueue() {
        if (!(fields.storage() instanceof Storage.Queue queue)) {
            throw new IllegalArgumentException(
                    "only durable subscriptions and groups have acknowledgements and a window");
        }
        return queue;
    }

    private static Storage named(boolean isGroup, String name) {
        return new Storage.Queue(isGroup, checked(name), 0);
    }

    private static String checked(String name) {
        SluiceException fault = Storage.nameFault(name);
        if (fault != null) {
            throw new IllegalArgumentException(fault.getMessage());
        }
        return name;
    }
}
