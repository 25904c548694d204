package io.sluice.broker.internal.store;

import java.util.Iterator;
import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The stored definitions of queues. */
public final class QueueCatalog {
    /** Makes the caller's kind of index. */
    public interface Factory<Q extends QueueIndex> {
        Q create(long id, QueueDefinition definition);
    }

    private final Database database;
    private final Offsets offsets;
    private long nextId = 1;

    public QueueCatalog(Database database, Offsets offsets) {
        this.database = database;
        this.offsets = offsets;
    }

    /** Visits the stored definitions, by ascending id. */
    public void forEachDefinition(BiConsumer<Long, QueueDefinition> visitor) {
        database.scan(Keys.of(Keys.DEFINITION), Keys.endOf(Keys.DEFINITION), (key, value) -> {
            visitor.accept(Keys.number(key, 0), QueueDefinition.read(Keys.fields(value)));
            return true;
        });
    }

    /** Null if no queue has that id. */
    public @Nullable QueueDefinition definition(long id) {
        byte[] value = database.get(Keys.of(Keys.DEFINITION, id));
        return value == null ? null : QueueDefinition.read(Keys.fields(value));
    }

    /** Gives all stored queues their totals, once, at the start. They must come by ascending id. */
    public <Q extends QueueIndex> void loadTotals(List<Q> queues) {
        for (QueueIndex queue : queues) {
            queue.load(null, offsets.next());
            nextId = queue.id + 1;
        }
        // Only a queue that has been used has totals.
        Iterator<Q> inOrder = queues.iterator();
        database.scan(Keys.of(Keys.TOTALS), Keys.endOf(Keys.TOTALS), (key, value) -> {
            QueueIndex queue = inOrder.next();
            while (queue.id != Keys.number(key, 0)) {
                queue = inOrder.next();
            }
            queue.load(Keys.fields(value), offsets.next());
            return true;
        });
    }

    public <Q extends QueueIndex> Q create(Factory<Q> factory, QueueDefinition definition) {
        Q queue = factory.create(nextId++, definition);
        redefine(queue, definition);
        return queue;
    }

    /** One more than the highest id of a queue. */
    public long idLimit() {
        return nextId;
    }

    public void redefine(QueueIndex queue, QueueDefinition definition) {
        queue.define(database.transaction(), definition);
    }

    /** Marks the queue as deleted. It is gone once its references have been released. */
    public void delete(QueueIndex queue) {
        Transaction transaction = database.transaction();
        if (queue.kind() == QueueDefinition.Kind.LAST_VALUES) {
            transaction.batch.deleteRange(Keys.of(Keys.LAST_VALUE, queue.id), Keys.of(Keys.LAST_VALUE, queue.id + 1));
            transaction.batch.deleteRange(Keys.of(Keys.TOPIC_TERM, queue.id), Keys.of(Keys.TOPIC_TERM, queue.id + 1));
        }
        if (queue.definition().rule() != null) {
            transaction.batch.deleteRange(Keys.of(Keys.RULE_STATE, queue.id), Keys.of(Keys.RULE_STATE, queue.id + 1));
        }
        queue.define(transaction, QueueDefinition.DELETED);
        queue.setBackfill(transaction, null);
    }
}
