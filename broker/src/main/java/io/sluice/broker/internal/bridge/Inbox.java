package io.sluice.broker.internal.bridge;

import static java.util.Objects.requireNonNullElse;

import io.sluice.broker.internal.bridge.BridgedEvent.Header;
import io.sluice.broker.internal.event.InboundMessage;
import io.sluice.broker.internal.event.MessageProperties;
import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.metrics.Meters;
import io.sluice.broker.internal.routing.CommitPath;
import io.sluice.broker.internal.routing.PublishBatch;
import io.sluice.broker.internal.routing.Router;
import io.sluice.broker.internal.routing.StoreRequest;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.store.Database;
import io.sluice.broker.internal.store.SessionStateStore;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.core.internal.codec.RecordWriter;
import io.sluice.core.internal.read.EventBatch;
import io.sluice.core.internal.value.Texts;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Publishes what bridges bring. A batch and the position after it are one commit, which takes place only if the stored
 * position is the one that its sender expects. So no crash or repeated request stores an event twice. For any thread.
 */
public final class Inbox {
    private static final String NAMESPACE = "bridge-position";
    private static final int MAX_POSITIONS = 100_000;
    private static final int MAX_POSITIONS_OF_A_USER = 10_000;
    private static final int MAX_SHOWN_TOPIC = 1000;

    /**
     * Whose position it is.
     *
     * @param user who pushes from another broker, or empty
     */
    public record Key(String user, String bridge, String partition) {
        private String stored() {
            return user + "\0" + bridge + "\0" + partition;
        }
    }

    /** The position that is stored now, and how many events became dead letters. */
    public record Written(Position position, int deadLetters) {}

    private final Router router;
    private final CommitPath commitPath;
    private final Database database;
    private final SessionStateStore state;
    private final Limits limits;
    private final Meters meters;

    /** Only the store's thread uses this. */
    private final NavigableMap<String, Position> positions = new TreeMap<>();

    private volatile @Nullable String brokerId;

    public Inbox(
            Router router,
            CommitPath commitPath,
            Database database,
            SessionStateStore state,
            Limits limits,
            Meters meters) {
        this.router = router;
        this.commitPath = commitPath;
        this.database = database;
        this.state = state;
        this.limits = limits;
        this.meters = meters;
    }

    /** Only before the store's thread starts. */
    public void load() {
        if (database.exists()) {
            state.load(NAMESPACE, (key, value) -> positions.put(key, Position.read(value)));
        }
    }

    /** As in {@link BridgedEvent#VIA}. It is the store's, so all nodes of a cluster have the same. */
    public CompletableFuture<String> brokerId() {
        String known = brokerId;
        return known != null
                ? CompletableFuture.completedFuture(known)
                : StoreRequest.read(commitPath, database, () -> {
                    String id = Long.toString(database.storeId(), Character.MAX_RADIX);
                    brokerId = id;
                    return id;
                });
    }

    public int maxEventBytes() {
        return limits.maxEventBytes();
    }

    /** By partition. */
    public CompletableFuture<Map<String, Position>> positions(String user, String bridge) {
        String prefix = new Key(user, bridge, "").stored();
        return StoreRequest.read(
                commitPath,
                database,
                () -> withPrefix(prefix).entrySet().stream()
                        .collect(Collectors.toMap(
                                entry -> entry.getKey().substring(prefix.length()), Map.Entry::getValue)));
    }

    public CompletableFuture<?> forget(String user, String bridge) {
        CompletableFuture<Void> done = new CompletableFuture<>();
        commitPath.post(failure -> {
            Map<String, Position> own = withPrefix(new Key(user, bridge, "").stored());
            own.keySet().forEach(key -> state.set(new SessionStateStore.Change(NAMESPACE, key, null)));
            own.clear();
            done.complete(null);
        });
        return done;
    }

    /**
     * Takes all the events or none. One that this broker can never take becomes a dead letter.
     *
     * @param name the bridge's, for the topic of its dead letters
     */
    public CompletableFuture<Written> write(
            User user, String name, Key key, Position expected, List<BridgedEvent> events) {
        return brokerId().thenCompose(self -> {
            // The sender has left these out, unless it is faulty.
            List<BridgedEvent> fresh =
                    events.stream().filter(event -> !event.hasLeft(self)).toList();
            if (fresh.isEmpty()) {
                return CompletableFuture.completedFuture(new Written(expected, 0));
            }
            List<InboundMessage> messages = new ArrayList<>(fresh.size());
            BitSet dead = new BitSet();
            for (BridgedEvent event : fresh) {
                InboundMessage message = event.toMessage();
                SluiceException fault = message.fault(limits.maxEventBytes(), user);
                if (fault != null) {
                    meters.refused.add(fault);
                    // A right can be given, so that is worth waiting for.
                    if (fault.code() == Code.FORBIDDEN) {
                        throw fault;
                    }
                    dead.set(messages.size());
                    message = letterOf(name, event, String.valueOf(fault.getMessage()));
                    // A letter is published in its sender's name, so it takes the right to its topic.
                    SluiceException refusal = user.isAdmin() ? null : message.fault(Integer.MAX_VALUE, user);
                    if (refusal != null) {
                        throw refusal;
                    }
                }
                messages.add(message);
            }
            Position end = fresh.get(fresh.size() - 1).position();
            PublishBatch batch = batchOf(messages, dead);
            batch.require(() -> refusal(key, expected));
            batch.commitWithLast(() -> move(key.stored(), end));
            return publish(batch).thenApply(unused -> new Written(end, dead.cardinality()));
        });
    }

    /** Stores and syncs a change, or else drops it. */
    CompletableFuture<?> commit(SessionStateStore.Change change) {
        StoreRequest<Boolean> request = new StoreRequest<>() {
            @Override
            protected void change() {
                database.checkWritable();
                state.setInTransaction(change);
                database.transaction().sync();
            }

            @Override
            protected void finish(boolean isCommitted) {
                if (isCommitted) {
                    result.complete(true);
                }
            }
        };
        commitPath.post(request);
        return request.result;
    }

    /** For an event of this broker's that a bridge cannot deliver. */
    CompletableFuture<?> addDeadLetter(String name, BridgedEvent event, String reason) {
        if (event.topic().equals(topicOfLetters(name))) {
            // The history has it, and it would go round for ever.
            return CompletableFuture.completedFuture(null);
        }
        BitSet first = new BitSet();
        first.set(0);
        return publish(batchOf(List.of(letterOf(name, event, reason)), first));
    }

    private PublishBatch batchOf(List<InboundMessage> messages, BitSet deadLetters) {
        int bytes = Math.toIntExact(
                messages.stream().mapToLong(InboundMessage::size).sum());
        PublishBatch batch =
                router.newBatch(new EventBatch(new byte[bytes], 0, messages.size()), PublishBatch.Kind.ATOMIC, null);
        for (int i = 0; i < messages.size(); i++) {
            if (deadLetters.get(i)) {
                batch.addDeadLetter(messages.get(i));
            } else {
                batch.add(messages.get(i));
            }
        }
        return batch;
    }

    private CompletableFuture<Void> publish(PublishBatch batch) {
        CompletableFuture<Void> done = new CompletableFuture<>();
        router.newQueue().add(batch, refusals -> {
            if (refusals.isEmpty()) {
                done.complete(null);
            } else {
                done.completeExceptionally(refusals.get(0).cause());
            }
        });
        return done;
    }

    private @Nullable SluiceException refusal(Key key, Position expected) {
        Position stored = positions.get(key.stored());
        if (!expected.equals(requireNonNullElse(stored, Position.START))) {
            return new SluiceException(Code.CONFLICT, true, "the bridge has moved on from the position " + expected);
        }
        if (stored == null
                && (positions.size() >= MAX_POSITIONS
                        || (!key.user.isEmpty() && withPrefix(key.user + "\0").size() >= MAX_POSITIONS_OF_A_USER))) {
            return new SluiceException(
                    Code.LIMIT_REACHED,
                    true,
                    "the broker keeps the positions of at most " + MAX_POSITIONS + " bridges and partitions, and "
                            + MAX_POSITIONS_OF_A_USER + " for one user");
        }
        return database.refusalToWrite();
    }

    private void move(String key, Position to) {
        Position before = positions.put(key, to);
        state.setInTransaction(new SessionStateStore.Change(
                NAMESPACE, key, to.writeTo(new RecordWriter()).toArray()));
        database.transaction().onFailure(() -> positions.compute(key, (unused, now) -> before));
    }

    private Map<String, Position> withPrefix(String prefix) {
        return positions.subMap(prefix, prefix + Character.MAX_VALUE);
    }

    /** It has as much of the event as fits: all of it, or its body, or nothing. */
    private InboundMessage letterOf(String name, BridgedEvent event, String reason) {
        List<Header> own = List.of(
                new Header("sluice-topic", Texts.abbreviate(event.topic(), MAX_SHOWN_TOPIC)),
                new Header("sluice-reason", reason),
                new Header("sluice-rejected-by", name),
                new Header("sluice-position", event.position().toString()));
        List<Header> all = Stream.concat(event.headers().stream(), own.stream()).toList();
        BiFunction<List<Header>, byte[], InboundMessage> letter = (headers, body) -> new BridgedEvent(
                        event.position(), topicOfLetters(name), headers, body, event.isRow(), MessageProperties.NONE)
                .toMessage();
        return Stream.of(
                        letter.apply(all, event.body()),
                        letter.apply(own, event.body()),
                        letter.apply(all, new byte[0]))
                .filter(message -> message.fault(limits.maxEventBytes(), User.ANYONE) == null)
                .findFirst()
                .orElseGet(() -> letter.apply(own, new byte[0]));
    }

    private static String topicOfLetters(String name) {
        return "dead-letter/" + name;
    }
}
