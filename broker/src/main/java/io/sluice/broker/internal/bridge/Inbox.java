package io.sluice.broker.internal.bridge;

import static java.util.Objects.requireNonNullElse;

import io.sluice.broker.internal.event.InboundMessage;
import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.metrics.Meters;
import io.sluice.broker.internal.queue.DeadLetter;
import io.sluice.broker.internal.routing.CommitPath;
import io.sluice.broker.internal.routing.PublishBatch;
import io.sluice.broker.internal.routing.PublishQueue;
import io.sluice.broker.internal.routing.Router;
import io.sluice.broker.internal.routing.StoreRequest;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.store.Database;
import io.sluice.broker.internal.store.SessionStateStore;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.core.internal.codec.RecordWriter;
import io.sluice.core.internal.read.EventBatch;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Publishes what bridges bring. A batch and the position after it are one commit, which takes place only if the stored
 * position is the one that its sender expects. So no crash or repeated request stores an event twice. For any thread.
 */
public final class Inbox {
    private static final String NAMESPACE = "bridge-position";
    private static final int MAX_POSITIONS = 100_000;
    private static final int MAX_POSITIONS_OF_A_USER = 10_000;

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

    /** The name is the bridge's, for the topic of its dead letters. */
    public Writer newWriter(User user, String name) {
        return new Writer(user, name);
    }

    /** One sender's way in. Its writes are committed in the order of the calls, if {@link #brokerId} has answered before. */
    public final class Writer {
        private final PublishQueue queue = router.newQueue();
        private final User user;
        private final String name;

        private Writer(User user, String name) {
            this.user = user;
            this.name = name;
        }

        /** Takes all the events or none. One that this broker can never take becomes a dead letter. */
        public CompletableFuture<Written> write(Key key, Position expected, List<BridgedEvent> events) {
            return brokerId().thenCompose(self -> {
                List<InboundMessage> messages = new ArrayList<>(events.size());
                BitSet dead = new BitSet();
                Position last = expected;
                for (BridgedEvent event : events) {
                    // The sender has left these out, unless it is faulty.
                    if (!event.hasLeft(self)) {
                        add(event, messages, dead);
                        last = event.position();
                    }
                }
                if (messages.isEmpty()) {
                    return CompletableFuture.completedFuture(new Written(expected, 0));
                }
                Position end = last;
                PublishBatch batch = batchOf(messages, dead);
                batch.require(() -> refusal(key, expected));
                batch.commitWithLast(() -> move(key.stored(), end));
                return publish(queue, batch).thenApply(unused -> new Written(end, dead.cardinality()));
            });
        }

        private void add(BridgedEvent event, List<InboundMessage> messages, BitSet dead) {
            InboundMessage message = event.toMessage();
            SluiceException fault = event.damage() != null
                    ? new SluiceException(Code.BAD_REQUEST, false, event.damage())
                    : message.fault(limits.maxEventBytes(), user);
            if (fault != null) {
                meters.refused.add(fault);
                // A right can be given, so that is worth waiting for.
                if (fault.code() == Code.FORBIDDEN) {
                    throw fault;
                }
                dead.set(messages.size());
                message = BridgeLetter.of(name, event, String.valueOf(fault.getMessage()), limits.maxEventBytes());
                // A letter is published in its sender's name, so it takes the right to its topic.
                SluiceException refusal = user.isAdmin() ? null : message.fault(Integer.MAX_VALUE, user);
                if (refusal != null) {
                    throw refusal;
                }
            }
            messages.add(message);
        }
    }

    /** For an event of this broker's that a bridge cannot deliver. */
    CompletableFuture<?> addDeadLetter(String name, BridgedEvent event, String reason) {
        if (event.topic().equals(DeadLetter.topicOf(name))) {
            // The history has it, and it would go round for ever.
            return CompletableFuture.completedFuture(null);
        }
        BitSet first = new BitSet();
        first.set(0);
        return publish(
                router.newQueue(),
                batchOf(List.of(BridgeLetter.of(name, event, reason, limits.maxEventBytes())), first));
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

    private static CompletableFuture<Void> publish(PublishQueue queue, PublishBatch batch) {
        CompletableFuture<Void> done = new CompletableFuture<>();
        queue.add(batch, refusals -> {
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
}
