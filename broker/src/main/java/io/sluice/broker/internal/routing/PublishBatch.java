package io.sluice.broker.internal.routing;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;

import io.sluice.broker.internal.delivery.SharedBytes;
import io.sluice.broker.internal.event.InboundMessage;
import io.sluice.broker.internal.event.MatchList;
import io.sluice.broker.internal.event.MessageProperties;
import io.sluice.broker.internal.limits.InboundMemory;
import io.sluice.client.SluiceException;
import io.sluice.core.internal.read.EventBatch;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Events of one publisher on their way through the broker, and what became of them. It is filled before it is queued. */
public final class PublishBatch implements Work {
    /** {@code event} is its place in the batch, and {@code sequence} the number by which its publisher knows it. */
    public record Refusal(int event, long sequence, SluiceException cause) {}

    public enum Kind {
        /** Each event is taken or refused by itself. */
        PLAIN,
        /** If one event is refused, all are. */
        ATOMIC,
        /** As PLAIN, for the broker's own events, which are not counted as published. */
        SYSTEM
    }

    /** What an event takes in memory beside its bytes. */
    public static final int EVENT_OVERHEAD_BYTES = 64;

    final long readNanos;

    /** The first event that is not in the pipeline or past it. The scheduler's lock guards it. */
    int nextEvent;

    /** The matches so far of an atomic batch that takes several turns. */
    @Nullable
    MatchedBatch gathered;

    /** How often an atomic batch has had to start again. */
    int restarts;

    /** The background evaluation of the one event that the batch is stopped at, if any. */
    @Nullable
    Confirmation confirmation;

    /** Set if the events are only to be matched. */
    @Nullable
    Probe probe;

    private final EventBatch events;
    private final Kind kind;
    private final @Nullable Producer producer;
    private final InboundMemory inbound;
    private final List<Refusal> refusals = new ArrayList<>(0);
    private Map<Integer, Runnable> companions = Map.of();
    private Map<Integer, MatchList> deadLetterMatches = Map.of();
    private Supplier<@Nullable SluiceException> precondition = () -> null;
    private Consumer<List<Refusal>> whenRouted = unused -> {};
    private @Nullable SharedBytes memory;
    private long chargedBytes;
    private @Nullable BitSet deadLetters;
    private boolean alwaysNeedsStore;

    /** The events that write something even if no queue wants them. Null until there is one. */
    private @Nullable BitSet writers;

    private long firstSequence;

    /** Null while the events' sequence numbers are consecutive. */
    private long @Nullable [] sequences;

    /** With a producer, the events that it has sent before are dropped. */
    PublishBatch(EventBatch events, Kind kind, @Nullable Producer producer, InboundMemory inbound, long readNanos) {
        this.events = events;
        this.kind = kind;
        this.producer = producer;
        this.inbound = inbound;
        this.readNanos = readNanos;
    }

    public EventBatch events() {
        return events;
    }

    public Kind kind() {
        return kind;
    }

    public @Nullable Producer producer() {
        return producer;
    }

    /** Adds an event, whose sequence number is its place in the batch. */
    public void add(InboundMessage message) {
        message.addTo(events);
        numberLast(events.size() - 1);
        charge(message.size() + EVENT_OVERHEAD_BYTES);
    }

    /** As {@link #add}, for a dead letter among other events. */
    public void addDeadLetter(InboundMessage letter) {
        add(letter);
        deadLetters = requireNonNullElseGet(deadLetters, BitSet::new);
        deadLetters.set(events.size() - 1);
        markLastAsWriter();
    }

    /** Whether the event is kept in the history of dead letters, whatever the filters say. */
    public boolean isDeadLetter(int event) {
        return deadLetters != null && deadLetters.get(event);
    }

    /** For an event that was put into {@link #events} directly: gives it the number by which its publisher knows it. */
    public void numberLast(long sequence) {
        int event = events.size() - 1;
        if (MessageProperties.isRetained(events, event)) {
            markLastAsWriter();
        }
        if (event == 0) {
            firstSequence = sequence;
        }
        if (sequences == null && sequence != firstSequence + event) {
            sequences = LongStream.range(firstSequence, firstSequence + event).toArray();
        }
        if (sequences != null) {
            sequences = event < sequences.length ? sequences : Arrays.copyOf(sequences, 2 * event + 1);
            sequences[event] = sequence;
        }
    }

    /** Counts memory against the limit on waiting input, until the batch has been routed. */
    public void charge(long bytes) {
        chargedBytes += bytes;
        inbound.charge(bytes);
    }

    public long chargedBytes() {
        return chargedBytes;
    }

    /** Runs a write in the transaction that takes the last event, on the store's thread, unless that event is refused. */
    public void commitWithLast(Runnable write) {
        companions = companions.isEmpty() ? new HashMap<>() : companions;
        companions.put(events.size() - 1, write);
        markLastAsWriter();
    }

    /**
     * Has the store's thread ask this just before it takes an all-or-nothing batch. If the answer is not null, the batch
     * is refused for that reason.
     */
    public void require(Supplier<@Nullable SluiceException> check) {
        precondition = check;
        alwaysNeedsStore = true;
    }

    /** The answer of the check that was given to {@link #require}. */
    public @Nullable SluiceException unmetPrecondition() {
        return precondition.get();
    }

    /** For a dead letter: keeps the last event's match list with it, so that it can go back to its queue as it was. */
    public void keepWithLast(MatchList matches) {
        deadLetterMatches = deadLetterMatches.isEmpty() ? new HashMap<>() : deadLetterMatches;
        deadLetterMatches.put(events.size() - 1, matches);
    }

    /** The list that was given to {@link #keepWithLast} for the event, or null. */
    public @Nullable MatchList keptWith(int event) {
        return deadLetterMatches.get(event);
    }

    /** The write that was given to {@link #commitWithLast} for the event, or null. */
    public @Nullable Runnable companionOf(int event) {
        return writesAnyway(event) ? companions.get(event) : null;
    }

    public long sequence(int event) {
        return sequences == null ? firstSequence + event : sequences[event];
    }

    /** Events are refused in their order. */
    public void refuse(int event, SluiceException cause) {
        refusals.add(new Refusal(event, sequence(event), cause));
    }

    /** Only once the batch has been queued. */
    public SharedBytes memory() {
        return requireNonNull(memory);
    }

    boolean alwaysNeedsStore() {
        return alwaysNeedsStore;
    }

    boolean writesAnyway(int event) {
        return writers != null && writers.get(event);
    }

    void seal(Consumer<List<Refusal>> callback) {
        memory = new SharedBytes(events);
        whenRouted = callback;
    }

    void finish() {
        inbound.charge(-chargedBytes);
        whenRouted.accept(refusals);
    }

    private void markLastAsWriter() {
        writers = requireNonNullElseGet(writers, BitSet::new);
        writers.set(events.size() - 1);
        alwaysNeedsStore = true;
    }
}
